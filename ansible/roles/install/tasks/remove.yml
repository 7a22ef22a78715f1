---
- name: Learn the package manager
  ansible.builtin.setup:
    gather_subset: ["!all", "!min", pkg_mgr]
  when: ansible_facts.pkg_mgr is not defined

- name: Purge the deb packages
  ansible.builtin.apt:
    name: "{{ troika_package_names }}"
    state: absent
    purge: true
    lock_timeout: "{{ troika_timeout }}"
  when: install_manager == 'apt'

- name: Remove the rpm packages
  ansible.builtin.dnf:
    name: "{{ troika_package_names }}"
    state: absent
    use_backend: "{{ install_dnf_backend or omit }}"
    lock_timeout: "{{ troika_timeout }}"
  when: install_manager == 'dnf'

- name: Remove the repository, and what the roles added to the packages
  ansible.builtin.file:
    path: "{{ item }}"
    state: absent
  loop:
    - "{{ install_apt_source if install_manager == 'apt' else '/etc/yum.repos.d/troika.repo' }}"
    - "{{ install_key }}"
    - "{{ install_copy }}"
    - /etc/troika/ca.pem
