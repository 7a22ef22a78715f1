---
- name: Run crtmqm
  ansible.builtin.command:
    argv: "{{ [troika_bin ~ '/crtmqm'] + instance_mode_flags + troika_instance_flags + [troika_queue_manager] }}"
    creates: "{{ troika_data_dir }}/qm.ini"
  when: not instance_before.exists
