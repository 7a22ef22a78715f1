---
- name: Check that the inventory describes a uniform cluster
  hosts: "{{ troika_group | default('troika') }}"
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Check its name
      ansible.builtin.assert:
        quiet: true
        that: troika_cluster | default('') | length > 0
        fail_msg: Set troika_cluster for all members, as examples/uniform-cluster.yml does.

- name: Set up every member
  ansible.builtin.import_playbook: site.yml

- name: Wait until the members know each other
  hosts: "{{ troika_group | default('troika') }}:&troika_reached"
  become: true
  gather_facts: false
  roles:
    - troika.mq.uniform
