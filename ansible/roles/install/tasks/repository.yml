---
- name: Copy this host's part of the repository
  ansible.builtin.include_tasks: copy.yml
  when: troika_packages_dir | length > 0

- name: Copy the repository's key
  ansible.builtin.copy:
    src: "{{ install_own_key }}"
    dest: "{{ install_key }}"
    mode: "0644"
  when: install_own_key | length > 0

- name: Tell the host's package manager
  ansible.builtin.include_tasks: "{{ install_manager }}_repository.yml"
