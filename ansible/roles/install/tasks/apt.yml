---
- name: Name the apt repository
  ansible.builtin.copy:
    content: |
      deb [{{ 'signed-by=' ~ install_key if troika_repository_key else 'trusted=yes' }}] {{ install_url }} ./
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

# Check mode has left a new repository unread, so apt cannot say what it would do.
- name: Install the deb packages
  ansible.builtin.apt:
    name: "{{ troika_package_names | map('regex_replace', '$', '=' ~ install_version ~ '-1' if install_version else '') | list }}"
    state: "{{ 'present' if install_version else install_state }}"
    install_recommends: true
    allow_downgrade: true
    lock_timeout: "{{ troika_timeout }}"
  when: not (ansible_check_mode and install_repository_changed)
