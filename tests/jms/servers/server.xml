<server>
  <!-- MANUAL -->
  <featureManager>
    <feature>jdbc-4.2</feature>
  </featureManager>
  <transaction heuristicRetryInterval="3s"/>
  <dataSource jndiName="jdbc/books" type="javax.sql.XADataSource">
    <jdbcDriver>
      <library>
        <fileset dir="${env.SERVICE_DIR}/modules/derby/main" includes="*.jar"/>
      </library>
    </jdbcDriver>
    <properties.derby.embedded databaseName="${env.SERVICE_DIR}/books"/>
  </dataSource>
  <ejbApplication location="${env.SERVICE_DIR}/deployments/payments.jar"/>
</server>
