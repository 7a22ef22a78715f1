---
- name: Learn the package manager and the architecture
  ansible.builtin.setup:
    gather_subset: ["!all", "!min", pkg_mgr, platform]
  when: ansible_facts.pkg_mgr is not defined or ansible_facts.architecture is not defined

- name: Check where the packages come from
  ansible.builtin.assert:
    quiet: true
    that:
      - install_manager in ['apt', 'dnf']
      - (troika_packages_dir | length > 0) != (troika_repository_url | length > 0)
      - not troika_repository_url or troika_repository_key or troika_repository_url is match('https://|file:')
    fail_msg: >-
      The host needs apt or dnf. Set either troika_packages_dir, to the dist directory of "make packages",
      or troika_repository_url. A URL without https needs troika_repository_key.

- name: Fix the numbers of the mqm account
  when: troika_uid | int > 0
  block:
    - name: Make the group mqm
      ansible.builtin.group:
        name: mqm
        gid: "{{ troika_uid }}"
        system: true

    - name: Make the user mqm
      ansible.builtin.user:
        name: mqm
        uid: "{{ troika_uid }}"
        group: mqm
        system: true
        home: /var/mqm
        create_home: false
        shell: /bin/sh

- name: Copy this host's part of the repository
  ansible.builtin.include_tasks: copy.yml
  when: troika_packages_dir | length > 0

- name: Copy the repository's key
  ansible.builtin.copy:
    src: "{{ troika_repository_key }}"
    dest: "{{ install_key }}"
    mode: "0644"
  when: troika_repository_key | length > 0

- name: Install with the host's package manager
  ansible.builtin.include_tasks: "{{ install_manager }}.yml"

- name: Make the administrators members of mqm
  ansible.builtin.user:
    name: "{{ item }}"
    groups: mqm
    append: true
  loop: "{{ troika_administrators }}"
  # In check mode the group may not be there yet.
  ignore_errors: "{{ ansible_check_mode }}"
