---
# Goes to troika_version, up or down, or else to the newest. The format level stays: see raise_format.yml.
- name: Find the active instance, and bring back any that is down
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
      register: upgrade_before

    - name: Check that the group can spare an instance
      ansible.builtin.assert:
        quiet: true
        that:
          - upgrade_before.exists
          - upgrade_before.status.instances | selectattr('name', 'in', troika_absent) | selectattr('state', 'eq', 'unreachable') | list | length == 0
        fail_msg: An upgrade needs the queue manager on every host, and no instance outside this run may be down.

    - name: Look for the consent to plain text, without which the instance would not start again
      ansible.builtin.command:
        argv: [grep, -Eiq, '^\s*(CipherSpec\s*=\s*NULL|KeyRepository\s*=)', "{{ troika_ini_file }}"]
      when: troika_mode == 'native_ha' and not troika_tls | bool
      register: upgrade_consent
      changed_when: false
      failed_when: false
      check_mode: false

    - name: Check that it is there
      ansible.builtin.assert:
        quiet: true
        that: upgrade_consent.rc | default(0) == 0
        fail_msg: A group without TLS needs CipherSpec=NULL in qm.ini. Run the playbook queue_manager first, which adds it host by host.

    - name: Check the version on every host, before any is changed
      ansible.builtin.import_role:
        name: troika.mq.install
        tasks_from: level.yml
      vars:
        install_may_go_down: true

    # It may be down because an earlier upgrade gave it a version that does not start.
    - name: Upgrade an instance that is down
      when: not upgrade_before.running
      block:
        - name: Install the version
          ansible.builtin.include_role:
            name: troika.mq.install
          vars:
            install_state: latest
            install_may_go_down: true

        - name: Start the instance
          troika.mq.instance:
            queue_manager: "{{ troika_queue_manager }}"
            rejoin: false

        - name: Wait for it
          ansible.builtin.include_role:
            name: troika.mq.service
            tasks_from: await.yml

- name: Upgrade the replicas, one at a time
  hosts: "{{ troika_group | default('troika') }}"
  become: true
  gather_facts: false
  any_errors_fatal: true
  serial: 1
  tasks:
    - name: Upgrade a replica
      ansible.builtin.include_role:
        name: troika.mq.service
        tasks_from: upgrade.yml
      when: not upgrade_before.active

- name: Upgrade the active instance
  hosts: "{{ troika_group | default('troika') }}"
  become: true
  gather_facts: false
  any_errors_fatal: true
  serial: 1
  tasks:
    - name: Upgrade it
      ansible.builtin.include_role:
        name: troika.mq.service
        tasks_from: upgrade.yml
      when: upgrade_before.active
