<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.github.troikamq</groupId>
    <artifactId>troika-parent</artifactId>
    <version>0.1.1</version>
  </parent>
  <artifactId>troika-ra</artifactId>
  <packaging>rar</packaging>
  <name>Troika's resource adapter</name>

  <dependencies>
    <dependency>
      <groupId>io.github.troikamq</groupId>
      <artifactId>troika-jms</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>jakarta.jms</groupId>
      <artifactId>jakarta.jms-api</artifactId>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>jakarta.resource</groupId>
      <artifactId>jakarta.resource-api</artifactId>
      <version>2.1.0</version>
      <scope>provided</scope>
    </dependency>
  </dependencies>

  <build>
    <finalName>${project.artifactId}</finalName>
    <plugins>
      <!-- The archive holds this jar and the provider's. -->
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <executions>
          <execution>
            <phase>prepare-package</phase>
            <goals>
              <goal>jar</goal>
            </goals>
            <configuration>
              <classifier>classes</classifier>
              <outputDirectory>${project.build.directory}/troika-ra</outputDirectory>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-rar-plugin</artifactId>
        <version>3.0.0</version>
        <configuration>
          <includeJar>false</includeJar>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
