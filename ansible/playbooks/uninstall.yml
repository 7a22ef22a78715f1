---
- name: Stop the queue manager, and remove the packages unless another needs them
  hosts: "{{ troika_group | default('troika') }}"
  become: true
  gather_facts: false
  any_errors_fatal: true
  vars:
    uninstall_others: "{{ uninstall_host.queue_managers | reject('eq', troika_queue_manager | string) | list }}"
  roles:
    - troika.mq.troika
  tasks:
    - name: Look at the instance
      troika.mq.instance_info:
        queue_manager: "{{ troika_queue_manager }}"
      register: uninstall_before

    - name: Look at the installation
      troika.mq.installation_info:
      register: uninstall_host

    - name: Check that the name is not mistyped
      ansible.builtin.assert:
        quiet: true
        that: >-
          uninstall_others | length == 0
          or troika_peers_at_work | map('extract', hostvars, 'uninstall_before') | selectattr('exists') | list | length > 0
        fail_msg: >-
          There is no queue manager {{ troika_queue_manager }}, so nothing has been changed. This host has {{ uninstall_others | join(', ') }}.

    - name: Stop the backups' timer, now and at boot # noqa: command-instead-of-module (the module fails on a release without the timer)
      ansible.builtin.command:
        argv: [systemctl, disable, --now, "{{ troika_backup_unit }}.timer"]
        removes: /etc/systemd/system/timers.target.wants/{{ troika_backup_unit }}.timer
      when: uninstall_before.exists

    - name: Stop the instance, now and at boot
      ansible.builtin.systemd:
        name: "{{ troika_unit }}"
        state: stopped
        enabled: false
      when: uninstall_before.exists

    - name: Delete the queue manager with its messages
      ansible.builtin.command:
        argv: ["{{ troika_bin }}/{{ 'rmvmqinf' if uninstall_shared_elsewhere else 'dltmqm' }}", "{{ troika_queue_manager }}"]
        removes: "{{ troika_data_dir }}"
      vars:
        uninstall_shared_elsewhere: "{{ troika_mode == 'multi_instance' and inventory_hostname != troika_peers_at_work[0] }}"
      when: troika_delete_data | bool and uninstall_before.exists

    - name: Remove what the roles added to its units
      ansible.builtin.file:
        path: /etc/systemd/system/{{ item }}.d/ansible.conf
        state: absent
      loop: ["{{ troika_unit }}", "{{ troika_backup_unit }}.service", "{{ troika_backup_unit }}.timer"]

    - name: Say why the packages stay
      ansible.builtin.debug:
        msg: The packages stay, because this host also has {{ uninstall_others | join(', ') }}.
      when: uninstall_others | length > 0

    - name: Remove the packages
      ansible.builtin.import_role:
        name: troika.mq.install
        tasks_from: remove.yml
      when: uninstall_others | length == 0
