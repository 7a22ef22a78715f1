---
- name: Check the variables against every host, before any is changed
  ansible.builtin.import_tasks: check.yml

- name: Check that the group can take the change
  ansible.builtin.assert:
    quiet: true
    that: instance_faults | length == 0
    fail_msg: "{{ instance_faults | join(' ') }}"
  vars:
    instance_faults: "{{ (lookup('ansible.builtin.template', 'faults.j2') or '').splitlines() | select | list }}"
