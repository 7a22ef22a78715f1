---
- name: Wait until every instance is in sync
  troika.mq.instance_info:
    queue_manager: "{{ troika_queue_manager }}"
    wait_for: "{{ omit if ansible_check_mode else 'healthy' }}"
    timeout: "{{ troika_timeout }}"
    restart_mark: "{{ troika_restart_mark }}"
  register: service_instance
