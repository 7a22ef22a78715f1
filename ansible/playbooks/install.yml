---
- name: Find the hosts that answer
  ansible.builtin.import_playbook: reach.yml

- name: Install the packages, and restart nothing
  hosts: "{{ troika_group | default('troika') }}:&troika_reached"
  become: true
  gather_facts: false
  any_errors_fatal: true
  roles:
    - troika.mq.install
