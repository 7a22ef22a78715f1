<?xml version="1.0" encoding="utf-8"?>
<service>
  <short>Troika replication</short>
  <description>The three instances of a Native HA group connect to each other.</description>
  <port protocol="tcp" port="9414"/>
</service>
