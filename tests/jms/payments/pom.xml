<?xml version="1.0" encoding="UTF-8"?>
<!-- The libraries of the payments service, other than Troika's. A profile chooses the transaction manager. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>io.github.troikamq</groupId>
  <artifactId>troika-jms-payments</artifactId>
  <version>0</version>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>org.springframework.boot</groupId>
        <artifactId>spring-boot-dependencies</artifactId>
        <version>3.3.7</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <dependencies>
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-starter-jdbc</artifactId>
    </dependency>
    <dependency>
      <groupId>org.springframework</groupId>
      <artifactId>spring-jms</artifactId>
    </dependency>
    <dependency>
      <groupId>org.messaginghub</groupId>
      <artifactId>pooled-jms</artifactId>
    </dependency>
    <dependency>
      <groupId>org.apache.derby</groupId>
      <artifactId>derby</artifactId>
    </dependency>
    <dependency>
      <groupId>org.apache.derby</groupId>
      <artifactId>derbytools</artifactId>
    </dependency>
  </dependencies>

  <profiles>
    <profile>
      <id>narayana</id>
      <dependencies>
        <dependency>
          <groupId>dev.snowdrop</groupId>
          <artifactId>narayana-spring-boot-starter</artifactId>
          <version>3.2.0</version>
        </dependency>
      </dependencies>
    </profile>
    <profile>
      <id>atomikos</id>
      <dependencies>
        <dependency>
          <groupId>com.atomikos</groupId>
          <artifactId>transactions-spring-boot3-starter</artifactId>
          <version>6.0.0</version>
        </dependency>
      </dependencies>
    </profile>
  </profiles>
</project>
