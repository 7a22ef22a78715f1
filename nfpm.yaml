# Describes every package. packaging/build.sh runs nfpm in a directory that holds one package's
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
# The highest format level that the server reads, which troika.mq.upgrade asks before a roll back.
provides: ["${PROVIDES}"]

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
    # Beside its own, each needs what the scriptlets run. Debian counts those programs as always there.
    depends: ["${RPM_DEPENDS}", "${RPM_SCRIPTS_NEED}", /bin/sh, coreutils, findutils, sed, util-linux]
    recommends: ["${RPM_RECOMMENDS}"]
    conflicts: [MQSeriesRuntime, MQSeriesServer, MQSeriesClient, MQSeriesSamples]

rpm:
  group: System Environment/Daemons
  requires:
    post: ["${RPM_SCRIPTS_NEED}", /bin/sh, coreutils, findutils]
  buildhost: build.invalid
  signature:
    key_file: ${SIGNING_KEY}
