---
- name: Check the variables against the host
  ansible.builtin.import_tasks: check.yml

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

- name: Name the repository
  ansible.builtin.import_tasks: repository.yml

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
