---
galaxy_info:
  author: The Troika authors
  description: Creates this host's instance and keeps its qm.ini.
  license: Apache-2.0
  min_ansible_version: "2.14"
  platforms:
    - name: Debian
    - name: EL
dependencies:
  - role: troika.mq.troika
