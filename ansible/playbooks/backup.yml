---
- name: Find the hosts that answer
  ansible.builtin.import_playbook: reach.yml

- name: Back up the queue manager
  hosts: "{{ troika_group | default('troika') }}:&troika_reached"
  become: true
  gather_facts: false
  roles:
    - troika.mq.backup
