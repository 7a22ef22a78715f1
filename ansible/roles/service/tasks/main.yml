---
- name: Make the directory for the unit's own settings
  ansible.builtin.file:
    path: /etc/systemd/system/{{ troika_unit }}.d
    state: directory
    mode: "0755"

- name: Keep the unit's own settings
  ansible.builtin.template:
    src: ansible.conf.j2
    dest: /etc/systemd/system/{{ troika_unit }}.d/ansible.conf
    mode: "0644"
  register: service_settings

- name: Note that a running instance needs a restart # noqa: no-handler (a failed play would forget it)
  ansible.builtin.copy:
    content: ""
    dest: "{{ troika_restart_mark }}"
    mode: "0644"
  when: service_settings is changed and instance_before.running

# One that knows no active instance serves nobody, and may be waiting for just these settings.
- name: Start the instance, now and at boot
  ansible.builtin.systemd:
    name: "{{ troika_unit }}"
    state: "{{ 'restarted' if instance_before.health == 'unavailable' and instance_settings.changed | default(false) else 'started' }}"
    enabled: true
    daemon_reload: "{{ service_settings.changed }}"
  when: instance_before.exists or not ansible_check_mode

- name: Wait for the group
  ansible.builtin.import_tasks: await.yml
