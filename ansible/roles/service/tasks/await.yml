---
- name: Wait until every instance of this run is in sync
  troika.mq.instance_info:
    queue_manager: "{{ troika_queue_manager }}"
    wait_for: "{{ omit if ansible_check_mode else 'healthy' }}"
    without: "{{ troika_absent }}"
    timeout: "{{ troika_timeout }}"
  register: service_instance
