---
# Makes a new queue manager from troika_restore_file, on hosts that have none of that name.
- name: Check that nothing would be overwritten
  hosts: "{{ troika_group | default('troika') }}"
  become: true
  gather_facts: false
  any_errors_fatal: true
  roles:
    - troika.mq.troika
  tasks:
    - name: Check the variables of a restore
      ansible.builtin.assert:
        quiet: true
        that:
          - troika_restore_file is abs
          - troika_restore_from_host | bool or troika_restore_file is file
          - troika_mode != 'multi_instance' and troika_absent | length == 0
        fail_msg: Set troika_restore_file to the full path of a backup. The run needs every host of a Native HA group or a single instance.

    - name: Look at the instance
      troika.mq.instance_info:
        queue_manager: "{{ troika_queue_manager }}"
      register: restore_before

    - name: Check that there is none
      ansible.builtin.assert:
        quiet: true
        that: not restore_before.exists
        fail_msg: >-
          This host has a queue manager {{ troika_queue_manager }}, and a restore replaces none. If an earlier restore made it, go on with
          troika.mq.site. Otherwise delete it first.

- name: Install the packages
  ansible.builtin.import_playbook: install.yml

- name: Restore the backup on the first host
  hosts: "{{ troika_group | default('troika') }}"
  become: true
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Restore it
      ansible.builtin.import_role:
        name: troika.mq.instance
        tasks_from: restore.yml

- name: Make the group around it
  ansible.builtin.import_playbook: queue_manager.yml

- name: Define its objects
  ansible.builtin.import_playbook: objects.yml

- name: Open it to applications, if that is asked for
  hosts: "{{ troika_group | default('troika') }}"
  become: true
  gather_facts: false
  any_errors_fatal: true
  roles:
    - troika.mq.troika
  tasks:
    - name: Release the queue manager
      ansible.builtin.command:
        argv: ["{{ troika_bin }}/troika", release, "{{ troika_queue_manager }}"]
      changed_when: true
      when: objects_run.active and troika_restore_release | bool

    - name: Say what is left to do
      ansible.builtin.debug:
        msg: The queue manager refuses remote applications. Check its queues, and then run "troika release {{ troika_queue_manager }}" on this host.
      when: objects_run.active and not troika_restore_release | bool
