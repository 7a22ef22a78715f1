---
- name: Check that the inventory describes the group that is at work
  ansible.builtin.assert:
    quiet: true
    that: instance_before.addresses == troika_addresses and instance_before.status.instance == troika_instance | string
    fail_msg: >-
      This host is {{ instance_before.status.instance | default('') }} in the group {{ instance_before.addresses }}, but the inventory has it as
      {{ troika_instance }} in {{ troika_addresses }}.
      To replace a host, give the new one the old one's troika_instance, and run troika.mq.replace.
  when: instance_before.health in ['healthy', 'degraded', 'held']

- name: Create an instance of the group
  ansible.builtin.import_tasks: create.yml
  vars:
    instance_mode_flags: [-lr, "{{ troika_instance }}"]
