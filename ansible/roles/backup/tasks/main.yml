---
- name: Look at the instance
  troika.mq.instance_info:
    queue_manager: "{{ troika_queue_manager }}"
  register: backup_instance

# The active instance has the last word on what is confirmed. Where none runs, troika backup says what it needs.
- name: Take the backup on one host
  when: inventory_hostname == (backup_active + troika_peers_at_work)[0]
  vars:
    backup_active: >-
      {{ troika_peers_at_work | map('extract', hostvars) | selectattr('backup_instance.active') | map(attribute='inventory_hostname') | list }}
  block:
    - name: Name the backup
      ansible.builtin.set_fact:
        backup_name: "{{ troika_queue_manager }}-{{ now(utc=true, fmt='%Y%m%dT%H%M%SZ') }}"

    - name: Make the directory
      ansible.builtin.import_tasks: directory.yml

    - name: Run troika backup
      ansible.builtin.command:
        argv: ["{{ troika_bin }}/troika", backup, "{{ troika_queue_manager }}", "{{ troika_backup_dir }}/{{ backup_name }}.backup"]
        creates: "{{ troika_backup_dir }}/{{ backup_name }}.backup"

    - name: Make a directory for it on the control node that only you can read
      ansible.builtin.file:
        path: "{{ troika_state_dir }}/backups"
        state: directory
        mode: "0700"
      delegate_to: localhost
      vars:
        ansible_become: false
      when: troika_backup_fetch | bool

    - name: Fetch it, and qm.ini
      ansible.builtin.fetch:
        src: "{{ item.value }}"
        dest: "{{ troika_state_dir }}/backups/{{ backup_name }}.{{ item.key }}"
        flat: true
      loop: "{{ {'backup': troika_backup_dir ~ '/' ~ backup_name ~ '.backup', 'ini': troika_ini_file} | dict2items }}"
      when: troika_backup_fetch | bool and not ansible_check_mode
