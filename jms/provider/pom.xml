<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.github.troikamq</groupId>
    <artifactId>troika-parent</artifactId>
    <version>0.1.1</version>
  </parent>
  <artifactId>troika-jms</artifactId>
  <name>Troika's Jakarta Messaging provider</name>

  <dependencies>
    <dependency>
      <groupId>jakarta.jms</groupId>
      <artifactId>jakarta.jms-api</artifactId>
    </dependency>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
    </dependency>
  </dependencies>

  <build>
    <finalName>${project.artifactId}</finalName>
    <resources>
      <resource>
        <directory>src/main/resources</directory>
        <excludes>
          <exclude>**/names.txt</exclude>
        </excludes>
      </resource>
      <!-- The names of the reason codes, which the Go programs have too. -->
      <resource>
        <directory>../../internal/mq</directory>
        <targetPath>io/github/troikamq/channel</targetPath>
        <includes>
          <include>names.txt</include>
        </includes>
      </resource>
    </resources>
  </build>
</project>
