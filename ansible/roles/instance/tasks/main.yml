---
- name: Check the hosts and the group
  ansible.builtin.import_tasks: check_group.yml

- name: Open the ports
  ansible.builtin.import_tasks: firewall.yml

- name: Create the instance
  ansible.builtin.include_tasks: "{{ troika_mode }}.yml"

- name: Give Prometheus its login
  ansible.builtin.import_tasks: metrics.yml
  when: troika_metrics | bool and troika_web_port | int > 0
