---
- name: Create an instance of the group
  ansible.builtin.import_tasks: create.yml
  vars:
    instance_mode_flags: [-lr, "{{ troika_instance }}"]
