---
- name: Name the dnf repository
  ansible.builtin.yum_repository:
    name: troika
    description: Troika
    baseurl: "{{ install_url }}"
    gpgcheck: "{{ troika_repository_key | length > 0 }}"
    gpgkey: "{{ 'file://' ~ install_key if troika_repository_key else omit }}"
    metadata_expire: "0"
  register: install_source

# Check mode has left a new repository unread, so dnf cannot say what it would do.
- name: Install the rpm packages
  ansible.builtin.dnf:
    name: "{{ troika_package_names | map('regex_replace', '$', '-' ~ install_version if install_version else '') | list }}"
    state: "{{ 'present' if install_version else install_state }}"
    allow_downgrade: true
    lock_timeout: "{{ troika_timeout }}"
  when: not (ansible_check_mode and install_repository_changed)
