---
- name: Back up the queue manager
  hosts: "{{ troika_group | default('troika') }}"
  become: true
  gather_facts: false
  # A backup matters most while a host is down, so one that is unreachable stops nothing.
  roles:
    - troika.mq.backup
