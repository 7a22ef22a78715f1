# Describes all three packages. packaging/build.sh runs nfpm in a directory that holds one package's
# files and scripts, with the variables of packaging/PART/control. It appends "contents", since the
# commands and their man pages are whatever the programs say that they have.
name: troika-${PART}
arch: ${ARCH}
platform: linux
version: ${VERSION}
release: "1"
section: net
priority: optional
maintainer: ${MAINTAINER}
vendor: Troika
homepage: https://github.com/troika-mq/troika
license: Apache-2.0
description: ${DESCRIPTION}
changelog: changelog.yaml
umask: 0o022

scripts:
  preinstall: scripts/preinstall
  postinstall: scripts/postinstall
  preremove: scripts/preremove
  postremove: scripts/postremove

# Every other package of IBM's needs its runtime. Both products use /opt/mqm, /var/mqm and mqm.
overrides:
  deb:
    depends: ["${DEB_DEPENDS}"]
    recommends: ["${DEB_RECOMMENDS}"]
    conflicts: [ibmmq-runtime, ibmmq-server, ibmmq-client, ibmmq-samples]
  rpm:
    depends: ["${RPM_DEPENDS}"]
    recommends: ["${RPM_RECOMMENDS}"]
    conflicts: [MQSeriesRuntime, MQSeriesServer, MQSeriesClient, MQSeriesSamples]

rpm:
  group: System Environment/Daemons
  buildhost: build.invalid
  signature:
    key_file: ${SIGNING_KEY}
