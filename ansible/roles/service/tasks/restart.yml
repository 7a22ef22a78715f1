---
# For a play with "serial: 1".
- name: Wait until the queue manager can do without this instance
  ansible.builtin.command:
    argv: ["{{ troika_bin }}/troika", ha, safe-to-stop, --wait, --timeout, "{{ troika_timeout }}s", "{{ troika_queue_manager }}"]
  changed_when: false
  when: troika_mode != 'single'

- name: Hand over and start again
  ansible.builtin.systemd:
    name: "{{ troika_unit }}"
    state: restarted

- name: Forget that it needed a restart
  ansible.builtin.file:
    path: "{{ troika_restart_mark }}"
    state: absent

- name: Wait for it
  ansible.builtin.import_tasks: await.yml
