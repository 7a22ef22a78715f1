<module xmlns="urn:jboss:module:1.9" name="derby">
  <resources>
    <resource-root path="derby.jar"/>
    <resource-root path="derbyshared.jar"/>
    <resource-root path="derbytools.jar"/>
  </resources>
  <dependencies>
    <module name="java.se"/>
  </dependencies>
</module>
