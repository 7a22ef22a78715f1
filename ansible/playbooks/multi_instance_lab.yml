---
- name: Set up the NFS server
  ansible.builtin.import_playbook: nfs_server.yml

- name: Set up the queue manager
  ansible.builtin.import_playbook: site.yml
