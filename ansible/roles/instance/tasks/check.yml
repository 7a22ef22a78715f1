---
- name: Look at the instance
  troika.mq.instance_info:
    queue_manager: "{{ troika_queue_manager }}"
  register: instance_before

- name: Work out its settings
  ansible.builtin.set_fact:
    instance_settings:
      ini: "{{ troika_ini_file }}"
      stanzas: "{{ lookup('ansible.builtin.template', 'qm.ini.j2') }}"
      drop_in: /etc/systemd/system/{{ troika_unit }}.d/ansible.conf
      unit: "{{ lookup('ansible.builtin.template', 'ansible.conf.j2') }}"
      restart_mark: "{{ troika_restart_mark }}"
      created_with:
        troika_mode: "{{ troika_mode }}"
        troika_instance: "{{ troika_instance if troika_mode == 'native_ha' else omit }}"
        troika_shared_dir: "{{ troika_shared_dir if troika_mode == 'multi_instance' else omit }}"
        troika_log_file_pages: "{{ troika_log_file_pages | string }}"
        troika_create_flags: "{{ troika_create_flags | join(' ') }}"

- name: Try them
  troika.mq.settings_info:
    queue_manager: "{{ troika_queue_manager }}"
    settings: "{{ instance_settings }}"
  register: instance_trial

- name: Try the schedule of the backups
  ansible.builtin.command:
    argv: [systemd-analyze, calendar, --, "{{ troika_backup_schedule }}"]
  changed_when: false
  check_mode: false
  when: troika_backup_schedule | length > 0
