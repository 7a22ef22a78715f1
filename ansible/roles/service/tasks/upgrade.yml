---
# For a play with "serial: 1". A host gets the packages only in its turn, so a version that does not
# start is on no other.
- name: Install the version
  ansible.builtin.include_role:
    name: troika.mq.install
  vars:
    install_state: latest
    install_may_go_down: true

- name: Hand over and start again
  troika.mq.instance:
    queue_manager: "{{ troika_queue_manager }}"
    state: current
    alone: "{{ troika_mode == 'single' }}"
    timeout: "{{ troika_timeout }}"
