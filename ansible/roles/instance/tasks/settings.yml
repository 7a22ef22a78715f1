---
- name: Keep the stanzas in qm.ini
  ansible.builtin.blockinfile:
    path: "{{ troika_ini_file }}"
    marker: "# {mark} of the stanzas that Ansible keeps"
    block: "{{ lookup('ansible.builtin.template', 'qm.ini.j2') }}"
    validate: "{{ troika_bin }}/troika check %s"
  register: instance_settings

- name: Note that a running instance needs a restart # noqa: no-handler (a failed play would forget it)
  ansible.builtin.copy:
    content: ""
    dest: "{{ troika_restart_mark }}"
    mode: "0644"
  when: instance_settings is changed and instance_before.running
