<?xml version="1.0" encoding="utf-8"?>
<service>
  <short>Troika clients</short>
  <description>Applications and other queue managers connect to a Troika queue manager.</description>
  <port protocol="tcp" port="1414"/>
</service>
