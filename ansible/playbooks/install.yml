---
- name: Install the packages, and restart nothing
  hosts: "{{ troika_group | default('troika') }}"
  become: true
  gather_facts: false
  any_errors_fatal: true
  roles:
    - troika.mq.install
