---
- name: Run new and changed MQSC on the active instance
  troika.mq.mqsc:
    queue_manager: "{{ troika_queue_manager }}"
    scripts: "{{ lookup('ansible.builtin.template', 'scripts.j2') | from_yaml }}"
    again: "{{ troika_mqsc_again }}"
  register: objects_run

- name: Check that an instance was active
  ansible.builtin.assert:
    quiet: true
    that: troika_peers_at_work | map('extract', hostvars, 'objects_run') | selectattr('active') | list | length > 0
    fail_msg: No instance in this play is active, so no MQSC has run. Include the active one's host, and run it again.
  when: not ansible_check_mode
