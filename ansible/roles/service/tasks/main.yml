---
# An instance that works keeps its settings until its turn in restart.yml.
- name: Start the instance, now and at boot
  troika.mq.instance:
    queue_manager: "{{ troika_queue_manager }}"
    settings: "{{ instance_settings }}"
    # A group that has no active instance needs the other hosts' starts first.
    rejoin: "{{ troika_peers_at_work | map('extract', hostvars, 'instance_before') | selectattr('serving') | list | length > 0 }}"
    timeout: "{{ troika_timeout }}"
  when: instance_before.exists or not ansible_check_mode

- name: Wait for the group
  ansible.builtin.import_tasks: await.yml
