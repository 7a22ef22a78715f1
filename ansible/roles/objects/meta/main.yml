---
galaxy_info:
  author: The Troika authors
  description: Defines the client channel, and runs each MQSC script once.
  license: Apache-2.0
  min_ansible_version: "2.14"
  platforms:
    - name: Debian
    - name: EL
dependencies:
  - role: troika.mq.troika
