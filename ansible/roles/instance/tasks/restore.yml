---
- name: Check the variables against every host, before any is changed
  ansible.builtin.import_tasks: check.yml

- name: Restore the first instance
  when: inventory_hostname == troika_peers[0]
  vars:
    instance_copy: "{{ troika_backup_dir }}/{{ troika_queue_manager }}.restoring"
  block:
    - name: Bring the backup to its host
      when: not troika_restore_from_host | bool
      block:
        - name: Make the directory
          ansible.builtin.import_role:
            name: troika.mq.backup
            tasks_from: directory.yml

        - name: Copy the backup
          ansible.builtin.copy:
            src: "{{ troika_restore_file }}"
            dest: "{{ instance_copy }}"
            mode: "0600"
          diff: false

    - name: Run troika restore
      ansible.builtin.command:
        argv: "{{ [troika_bin ~ '/troika', 'restore', '-m', troika_queue_manager, '-lf', troika_log_file_pages] + instance_seed + [instance_file] }}"
      vars:
        instance_seed: "{{ ['-lr', troika_instance] if troika_mode == 'native_ha' else [] }}"
        instance_file: "{{ troika_restore_file if troika_restore_from_host | bool else instance_copy }}"
      register: instance_restored
      changed_when: true
      failed_when: false

    - name: Delete the copy
      ansible.builtin.file:
        path: "{{ instance_copy }}"
        state: absent

    - name: Say what it holds
      ansible.builtin.assert:
        that: instance_restored.rc == 0
        success_msg: "{{ instance_restored.stdout_lines | select('match', 'The backup|It holds|  ') | list }}"
        fail_msg: "{{ instance_restored.stderr }}"
      when: not ansible_check_mode
