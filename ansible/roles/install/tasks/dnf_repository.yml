---
- name: Name the dnf repository
  ansible.builtin.yum_repository:
    name: troika
    description: Troika
    baseurl: "{{ install_url }}"
    gpgcheck: "{{ install_own_key | length > 0 }}"
    gpgkey: "{{ 'file://' ~ install_key if install_own_key else omit }}"
    metadata_expire: "0"
  register: install_source
