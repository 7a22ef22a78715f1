---
- name: Check that the hosts agree on mqm
  ansible.builtin.assert:
    quiet: true
    that: troika_uid | default(0) | int > 0
    fail_msg: Set troika_uid for all hosts, this one too, since NFS knows the owner of a file by its number.

- name: Learn the distribution
  ansible.builtin.setup:
    gather_subset: ["!all", "!min", pkg_mgr, distribution]

- name: Install the server
  ansible.builtin.package:
    name: "{{ 'nfs-kernel-server' if ansible_facts.os_family == 'Debian' else 'nfs-utils' }}"
    update_cache: true
  register: nfs_server_package

- name: Make the exported directory
  ansible.builtin.file:
    path: "{{ nfs_server_dir }}"
    state: directory
    owner: "{{ troika_uid | string }}"
    group: "{{ troika_uid | string }}"
    mode: "0755"

- name: Make the directories of the server's settings
  ansible.builtin.file:
    path: "{{ item }}"
    state: directory
    mode: "0755"
  loop: [/etc/nfs.conf.d, /etc/exports.d]

- name: Serve NFSv4 alone, with a short lease
  ansible.builtin.copy:
    content: |
      # Ansible keeps this file.
      [nfsd]
      vers3=n
      lease-time={{ nfs_server_lease }}
    dest: /etc/nfs.conf.d/troika.conf
    mode: "0644"
  register: nfs_server_settings

- name: Export the directory to the queue manager's hosts
  ansible.builtin.copy:
    content: |
      # Ansible keeps this file.
      {% for host in nfs_server_clients %}
      {{ nfs_server_dir }} {{ hostvars[host].troika_address | default(hostvars[host].ansible_host) | default(host) }}(rw,sync,no_subtree_check)
      {% endfor %}
    dest: /etc/exports.d/troika.exports
    mode: "0644"
  register: nfs_server_exports

- name: Run the server, now and at boot
  ansible.builtin.systemd:
    name: nfs-server.service
    state: "{{ 'restarted' if nfs_server_settings.changed else 'reloaded' if nfs_server_exports.changed else 'started' }}"
    enabled: true
  when: not (ansible_check_mode and nfs_server_package is changed)
