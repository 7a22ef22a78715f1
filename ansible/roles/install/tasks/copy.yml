---
- name: Check that there are packages for this host
  ansible.builtin.assert:
    quiet: true
    that: query('ansible.builtin.fileglob', troika_packages_dir ~ '/' ~ install_files[install_manager][0]) | length > 0
    fail_msg: >-
      {{ troika_packages_dir }} holds no {{ install_files[install_manager][0] }}. Run "make packages", and give the full path of its dist.

- name: Copy the packages
  ansible.builtin.copy:
    src: "{{ item }}"
    dest: "{{ install_copy }}/"
    mode: "0644"
    directory_mode: "0755"
  loop: "{{ query('ansible.builtin.fileglob', *([troika_packages_dir] | product(install_files[install_manager]) | map('join', '/'))) }}"
  loop_control:
    label: "{{ item | basename }}"
  register: install_copied

- name: Copy the metadata of dnf
  ansible.builtin.copy:
    src: "{{ troika_packages_dir }}/repodata"
    dest: "{{ install_copy }}/"
    mode: "0644"
    directory_mode: "0755"
  when: install_manager == 'dnf'
  register: install_listed
