---
# In the inventory, the new host has taken the dead one's place and its troika_instance.
- name: Tell the survivors where the new host is
  hosts: "{{ troika_group | default('troika') }}"
  become: true
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Change the address
      ansible.builtin.import_role:
        name: troika.mq.instance
        tasks_from: move.yml

- name: Set up the new host
  ansible.builtin.import_playbook: site.yml
