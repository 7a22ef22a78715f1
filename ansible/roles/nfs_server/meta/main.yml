---
galaxy_info:
  author: The Troika authors
  description: Exports a directory over NFSv4, for a lab.
  license: Apache-2.0
  min_ansible_version: "2.14"
  platforms:
    - name: Debian
    - name: EL
