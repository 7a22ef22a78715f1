---
galaxy_info:
  author: The Troika authors
  description: Holds and checks the variables that the other roles share.
  license: Apache-2.0
  min_ansible_version: "2.14"
  platforms:
    - name: Debian
    - name: EL
