---
galaxy_info:
  author: The Troika authors
  description: Waits until a member of a uniform cluster knows all others.
  license: Apache-2.0
  min_ansible_version: "2.14"
  platforms:
    - name: Debian
    - name: EL
dependencies:
  - role: troika.mq.troika
