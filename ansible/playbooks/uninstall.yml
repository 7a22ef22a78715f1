---
- name: Stop the queue manager and remove the packages
  hosts: "{{ troika_group | default('troika') }}"
  become: true
  gather_facts: false
  any_errors_fatal: true
  roles:
    - troika.mq.troika
  tasks:
    - name: Look at the instance
      troika.mq.instance_info:
        queue_manager: "{{ troika_queue_manager }}"
      register: uninstall_before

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

    - name: Remove the packages
      ansible.builtin.import_role:
        name: troika.mq.install
        tasks_from: remove.yml
