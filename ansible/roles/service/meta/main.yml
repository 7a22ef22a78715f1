---
galaxy_info:
  author: The Troika authors
  description: Starts, awaits, restarts and stops the instance under systemd.
  license: Apache-2.0
  min_ansible_version: "2.14"
  platforms:
    - name: Debian
    - name: EL
dependencies:
  - role: troika.mq.troika
