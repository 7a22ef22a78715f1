---
# After this there is no way back to a version that does not read the new level.
- name: Raise the format level
  hosts: "{{ troika_group | default('troika') }}"
  become: true
  gather_facts: false
  any_errors_fatal: true
  roles:
    - troika.mq.troika
  tasks:
    - name: Wait for the group
      ansible.builtin.import_role:
        name: troika.mq.service
        tasks_from: await.yml

    - name: Work on the active instance
      when: service_instance.active
      block:
        - name: Read the levels
          ansible.builtin.command:
            argv: ["{{ troika_bin }}/troika", format, --json, "{{ troika_queue_manager }}"]
          register: format_before
          changed_when: false
          check_mode: false

        # The command refuses unless every instance reads the new level.
        - name: Raise the level
          ansible.builtin.command:
            argv: ["{{ troika_bin }}/troika", format, --raise, "{{ troika_queue_manager }}"]
          changed_when: true
          vars:
            format_levels: "{{ format_before.stdout | from_json }}"
          when: format_levels.instances | map(attribute='highest', default=0) | max > format_levels.level

    - name: Check that an instance was active
      ansible.builtin.assert:
        quiet: true
        that: troika_peers_at_work | map('extract', hostvars, 'service_instance') | selectattr('active') | list | length > 0
        fail_msg: No instance in this play is active. Include the active one's host, and run it again.
