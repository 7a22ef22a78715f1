---
# Check mode has left a new repository unread, so apt cannot say what it would do.
- name: Install the deb packages
  ansible.builtin.apt:
    name: "{{ troika_package_names | map('regex_replace', '$', '=' ~ install_version ~ '-1' if install_version else '') | list }}"
    state: "{{ 'present' if install_version else install_state }}"
    install_recommends: true
    allow_downgrade: "{{ install_may_go_down }}"
    lock_timeout: "{{ troika_timeout }}"
  # Older packages lack the file that keeps needrestart from restarting the instances.
  environment:
    NEEDRESTART_SUSPEND: "1"
  when: not (ansible_check_mode and install_repository_changed)
