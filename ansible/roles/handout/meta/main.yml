---
galaxy_info:
  author: The Troika authors
  description: Writes what applications need to the control node.
  license: Apache-2.0
  min_ansible_version: "2.14"
  platforms:
    - name: Debian
    - name: EL
dependencies:
  - role: troika.mq.troika
