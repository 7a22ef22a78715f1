---
# For a play with "serial: 1". instance_address is where this host's instance is to be.
- name: End the instance that moves
  troika.mq.instance:
    queue_manager: "{{ troika_queue_manager }}"
    state: stopped
    timeout: "{{ troika_timeout }}"

# The command refuses until the others have noticed that the instance has ended.
- name: Tell every host its address
  ansible.builtin.command:
    argv: ["{{ troika_bin }}/troika", ha, readdress, --instance, "{{ troika_instance }}", --address, "{{ instance_address }}", "{{ troika_queue_manager }}"]
  delegate_to: "{{ item }}"
  loop: "{{ troika_peers }}"
  register: instance_told
  until: instance_told.rc | default(0) != 77
  retries: 15
  delay: 2
  changed_when: true

- name: Start it there
  troika.mq.instance:
    queue_manager: "{{ troika_queue_manager }}"
    timeout: "{{ troika_timeout }}"
