---
- name: Read the MQSC scripts
  troika.mq.mqsc:
    queue_manager: "{{ troika_queue_manager }}"
    scripts: "{{ lookup('ansible.builtin.template', 'scripts.j2') | from_yaml }}"
    only_read: true
