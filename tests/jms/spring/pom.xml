<?xml version="1.0" encoding="UTF-8"?>
<!-- An application that depends on nothing but the starter, as "mvn install" has left it. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>io.github.troikamq</groupId>
  <artifactId>troika-jms-spring-suite</artifactId>
  <version>0</version>

  <dependencies>
    <dependency>
      <groupId>io.github.troikamq</groupId>
      <artifactId>troika-jms-spring-boot-starter</artifactId>
      <version>${troika.version}</version>
    </dependency>
  </dependencies>
</project>
