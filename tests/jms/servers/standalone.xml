<?xml version="1.0" encoding="UTF-8"?>
<!-- Only what a message-driven bean with a database needs. -->
<server xmlns="urn:jboss:domain:community:20.0">
  <extensions>
    <extension module="org.jboss.as.connector"/>
    <extension module="org.jboss.as.deployment-scanner"/>
    <extension module="org.jboss.as.ee"/>
    <extension module="org.jboss.as.ejb3"/>
    <extension module="org.jboss.as.naming"/>
    <extension module="org.jboss.as.transactions"/>
  </extensions>
  <profile>
    <subsystem xmlns="urn:jboss:domain:datasources:7.2">
      <datasources>
        <xa-datasource jndi-name="java:/jdbc/books" pool-name="books">
          <xa-datasource-property name="DatabaseName">${env.SERVICE_DIR}/books</xa-datasource-property>
          <driver>derby</driver>
          <xa-pool>
            <is-same-rm-override>false</is-same-rm-override>
          </xa-pool>
          <security user-name="app" password="app"/>
        </xa-datasource>
        <drivers>
          <driver name="derby" module="derby">
            <driver-class>org.apache.derby.jdbc.EmbeddedDriver</driver-class>
            <xa-datasource-class>org.apache.derby.jdbc.EmbeddedXADataSource</xa-datasource-class>
          </driver>
        </drivers>
      </datasources>
    </subsystem>
    <subsystem xmlns="urn:jboss:domain:deployment-scanner:2.0">
      <deployment-scanner path="deployments" relative-to="jboss.server.base.dir" scan-interval="0"/>
    </subsystem>
    <subsystem xmlns="urn:jboss:domain:ee:6.0">
      <!-- API -->
    </subsystem>
    <subsystem xmlns="urn:jboss:domain:ejb3:10.0">
      <!-- MDB -->
      <pools>
        <bean-instance-pools>
          <strict-max-pool name="mdb-strict-max-pool" max-pool-size="10"/>
        </bean-instance-pools>
      </pools>
      <timer-service thread-pool-name="default" default-data-store="timers">
        <data-stores>
          <file-data-store name="timers" path="timers" relative-to="jboss.server.data.dir"/>
        </data-stores>
      </timer-service>
      <thread-pools>
        <thread-pool name="default">
          <max-threads count="2"/>
        </thread-pool>
      </thread-pools>
    </subsystem>
    <subsystem xmlns="urn:jboss:domain:jca:6.0">
      <archive-validation enabled="true" fail-on-error="true" fail-on-warn="false"/>
      <bean-validation enabled="false"/>
      <default-workmanager>
        <short-running-threads>
          <core-threads count="10"/>
          <queue-length count="50"/>
          <max-threads count="10"/>
        </short-running-threads>
      </default-workmanager>
      <cached-connection-manager/>
    </subsystem>
    <subsystem xmlns="urn:jboss:domain:naming:2.0"/>
    <!-- MANUAL -->
    <subsystem xmlns="urn:jboss:domain:transactions:6.0">
      <core-environment node-identifier="lab">
        <process-id>
          <uuid/>
        </process-id>
      </core-environment>
      <recovery-environment socket-binding="recovery" status-socket-binding="status"/>
      <object-store path="transactions" relative-to="jboss.server.data.dir"/>
    </subsystem>
  </profile>
  <interfaces>
    <interface name="public">
      <inet-address value="127.0.0.1"/>
    </interface>
  </interfaces>
  <socket-binding-group name="sockets" default-interface="public">
    <socket-binding name="recovery" port="4712"/>
    <socket-binding name="status" port="4713"/>
  </socket-binding-group>
</server>
