---
- name: Keep the schedule
  when: troika_backup_schedule | length > 0
  block:
    - name: Make the directory
      ansible.builtin.import_tasks: directory.yml

    - name: Ask whether mqm can pass through it
      ansible.builtin.command:
        argv: [runuser, -u, mqm, --, test, -x, "{{ troika_backup_dir }}"]
      register: backup_passage
      changed_when: false
      failed_when: false
      check_mode: false

    - name: Let mqm pass through it
      ansible.builtin.file:
        path: "{{ troika_backup_dir }}"
        state: directory
        mode: go+x
      when: backup_directory.stat.exists and backup_passage.rc != 0

    - name: Make the directories for the timer's settings
      ansible.builtin.file:
        path: /etc/systemd/system/{{ troika_backup_unit }}.{{ item }}.d
        state: directory
        mode: "0755"
      loop: [timer, service]

    - name: Keep the timer's settings
      ansible.builtin.template:
        src: "{{ item }}.conf.j2"
        dest: /etc/systemd/system/{{ troika_backup_unit }}.{{ item }}.d/ansible.conf
        mode: "0644"
      loop: [timer, service]
      register: backup_settings

    - name: Run the timer, now and at boot
      ansible.builtin.systemd:
        name: "{{ troika_backup_unit }}.timer"
        state: "{{ 'restarted' if backup_settings.changed else 'started' }}"
        enabled: true
        daemon_reload: "{{ backup_settings.changed }}"
      when: not (ansible_check_mode and backup_settings.changed)

- name: End a schedule that the collection has made
  when: troika_backup_schedule | length == 0
  block:
    - name: Remove the timer's settings
      ansible.builtin.file:
        path: /etc/systemd/system/{{ troika_backup_unit }}.timer.d/ansible.conf
        state: absent
      register: backup_unscheduled

    - name: Stop the timer # noqa: no-handler (it belongs with the task above)
      ansible.builtin.systemd:
        name: "{{ troika_backup_unit }}.timer"
        state: stopped
        enabled: false
        daemon_reload: true
      when: backup_unscheduled is changed

    - name: End the metric, and so the alert # noqa: no-handler (likewise)
      ansible.builtin.file:
        path: /var/mqm/sockets/{{ troika_data_dir | basename }}/last-backup
        state: absent
      when: backup_unscheduled is changed
