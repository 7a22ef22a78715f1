---
- name: Find the hosts that answer
  ansible.builtin.import_playbook: reach.yml

# A host that has no Troika yet cannot try its settings, so queue_manager.yml checks them again.
- name: Check the settings and the MQSC files, before any package is changed
  hosts: "{{ troika_group | default('troika') }}:&troika_reached"
  become: true
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Check the settings
      ansible.builtin.import_role:
        name: troika.mq.instance
        tasks_from: check_group.yml

    - name: Check the MQSC files
      ansible.builtin.import_role:
        name: troika.mq.objects
        tasks_from: check.yml

- name: Install the packages
  ansible.builtin.import_playbook: install.yml

- name: Create, secure and start the queue manager
  ansible.builtin.import_playbook: queue_manager.yml

- name: Define its objects
  ansible.builtin.import_playbook: objects.yml
