---
- name: Find the hosts that answer
  ansible.builtin.import_playbook: reach.yml

- name: Define the objects, and write the applications' files
  hosts: "{{ troika_group | default('troika') }}:&troika_reached"
  become: true
  gather_facts: false
  any_errors_fatal: true
  roles:
    - troika.mq.objects
    - role: troika.mq.handout
      when: troika_channel | length > 0
