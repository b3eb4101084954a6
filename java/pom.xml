<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <groupId>brisktok</groupId>
  <artifactId>brisktok</artifactId>
  <version>0.1.0</version>
  <description>An exact and fast tokenizer for language and embedding models</description>
  <licenses>
    <license>
      <name>Apache-2.0</name>
    </license>
  </licenses>

  <properties>
    <maven.compiler.source>17</maven.compiler.source>
    <maven.compiler.target>17</maven.compiler.target>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <!-- The tests are plain programs, which scripts/test.py runs. -->
    <maven.test.skip>true</maven.test.skip>
  </properties>

  <build>
    <directory>../target/maven</directory>
    <resources>
      <!-- `python scripts/native.py java` puts the native library here. -->
      <resource>
        <directory>../target/java/native</directory>
        <targetPath>brisktok/native</targetPath>
      </resource>
    </resources>
  </build>
</project>
