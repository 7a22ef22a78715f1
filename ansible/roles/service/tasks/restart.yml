---
# For a play with "serial: 1". A host that does not rejoin gets its settings back, and ends the play.
- name: Hand over and start again
  troika.mq.instance:
    queue_manager: "{{ troika_queue_manager }}"
    state: current
    settings: "{{ instance_settings }}"
    alone: "{{ troika_mode == 'single' }}"
    timeout: "{{ troika_timeout }}"
