---
# One server is one point of failure, so this is for labs. Run it before site.yml.
- name: Export a directory for a multi-instance queue manager
  hosts: troika_nfs
  become: true
  gather_facts: false
  any_errors_fatal: true
  roles:
    - troika.mq.nfs_server
