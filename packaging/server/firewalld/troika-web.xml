<?xml version="1.0" encoding="utf-8"?>
<service>
  <short>Troika HTTP</short>
  <description>Health checks, metrics, the REST API and the console of a Troika instance.</description>
  <port protocol="tcp" port="9443"/>
</service>
