---
# Check mode has left a new repository unread, so dnf cannot say what it would do.
- name: Install the rpm packages
  ansible.builtin.dnf:
    name: "{{ troika_package_names | map('regex_replace', '$', '-' ~ install_version if install_version else '') | list }}"
    state: "{{ 'present' if install_version else install_state }}"
    allow_downgrade: "{{ install_may_go_down }}"
    use_backend: "{{ install_dnf_backend or omit }}"
    lock_timeout: "{{ troika_timeout }}"
  when: not (ansible_check_mode and install_repository_changed)
