---
- name: Look at the instance
  troika.mq.instance_info:
    queue_manager: "{{ troika_queue_manager }}"
  register: instance_before

- name: Create the instance
  ansible.builtin.include_tasks: "{{ troika_mode }}.yml"
