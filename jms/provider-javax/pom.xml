<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.github.troikamq</groupId>
    <artifactId>troika-parent</artifactId>
    <version>0.1.1</version>
  </parent>
  <artifactId>troika-jms-javax</artifactId>
  <name>Troika's JMS 2.0 provider</name>
  <description>The source of troika-jms, compiled with javax.jms in place of jakarta.jms.</description>

  <dependencies>
    <dependency>
      <groupId>javax.jms</groupId>
      <artifactId>javax.jms-api</artifactId>
      <version>2.0.1</version>
    </dependency>
  </dependencies>

  <build>
    <finalName>${project.artifactId}</finalName>
    <sourceDirectory>${project.build.directory}/source/java</sourceDirectory>
    <resources>
      <resource>
        <directory>${project.build.directory}/source/resources</directory>
      </resource>
    </resources>
    <plugins>
      <plugin>
        <artifactId>maven-antrun-plugin</artifactId>
        <executions>
          <execution>
            <phase>generate-sources</phase>
            <goals>
              <goal>run</goal>
            </goals>
            <configuration>
              <target>
                <sync todir="${project.build.directory}/source" overwrite="true">
                  <fileset dir="../provider/src/main"/>
                </sync>
                <replace dir="${project.build.directory}/source/java" token="jakarta.jms" value="javax.jms"
                         encoding="UTF-8"/>
              </target>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
