---
- name: Check the variables
  ansible.builtin.assert:
    quiet: true
    that: troika_faults | length == 0
    fail_msg: "{{ troika_faults | join(' ') }}"
  vars:
    troika_faults: "{{ (lookup('ansible.builtin.template', 'faults.j2') or '').splitlines() | select | list }}"

# A role's defaults do not show in another host's variables, so each host's own view is worked out here.
- name: Name the instances
  ansible.builtin.set_fact:
    troika_members: "{{ lookup('ansible.builtin.template', 'members.j2') | from_yaml }}"

- name: Name the members of the uniform cluster
  ansible.builtin.set_fact:
    troika_cluster_members: "{{ lookup('ansible.builtin.template', 'cluster.j2') | from_yaml }}"
  when: troika_cluster | length > 0

- name: Check the cluster's variables
  ansible.builtin.assert:
    quiet: true
    that: troika_faults | length == 0
    fail_msg: "{{ troika_faults | join(' ') }}"
  vars:
    troika_faults: "{{ (lookup('ansible.builtin.template', 'cluster_faults.j2') or '').splitlines() | select | list }}"
  when: troika_cluster | length > 0
