---
galaxy_info:
  author: The Troika authors
  description: Installs the packages with apt or dnf, and restarts nothing.
  license: Apache-2.0
  min_ansible_version: "2.14"
  platforms:
    - name: Debian
    - name: EL
dependencies:
  - role: troika.mq.troika
