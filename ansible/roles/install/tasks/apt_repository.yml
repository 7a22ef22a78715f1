---
- name: Name the apt repository
  ansible.builtin.copy:
    content: |
      deb [{{ 'signed-by=' ~ install_key if install_own_key else 'trusted=yes' }}] {{ install_url }} ./
    dest: "{{ install_apt_source }}"
    mode: "0644"
  register: install_source

- name: Read the package lists
  ansible.builtin.apt:
    update_cache: true
    cache_valid_time: "{{ 0 if install_repository_changed or install_state == 'latest' or install_version else 3600 }}"
  changed_when: false
  # An upgrade's check is of no use on old lists.
  check_mode: false
  when: not (ansible_check_mode and install_repository_changed)
