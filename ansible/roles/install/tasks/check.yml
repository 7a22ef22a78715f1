---
- name: Learn the package manager and the architecture
  ansible.builtin.setup:
    gather_subset: ["!all", "!min", pkg_mgr, platform]
  when: ansible_facts.pkg_mgr is not defined or ansible_facts.architecture is not defined

- name: Look at the installation
  troika.mq.installation_info:
    users: "{{ troika_administrators }}"
  register: install_before

- name: Check what is to be installed
  ansible.builtin.assert:
    quiet: true
    that: install_faults | length == 0
    fail_msg: "{{ install_faults | join(' ') }}"
  vars:
    install_faults: "{{ (lookup('ansible.builtin.template', 'faults.j2') or '').splitlines() | select | list }}"
