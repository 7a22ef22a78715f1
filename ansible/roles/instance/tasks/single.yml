---
- name: Create the only instance
  ansible.builtin.import_tasks: create.yml
  vars:
    instance_mode_flags: []
