---
- name: Install the packages
  ansible.builtin.import_playbook: install.yml

- name: Create, secure and start the queue manager
  ansible.builtin.import_playbook: queue_manager.yml

- name: Define its objects
  ansible.builtin.import_playbook: objects.yml
