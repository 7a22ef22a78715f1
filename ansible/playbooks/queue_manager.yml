---
- name: Find the hosts that answer
  ansible.builtin.import_playbook: reach.yml

- name: Create, secure and start the instances
  hosts: "{{ troika_group | default('troika') }}:&troika_reached"
  become: true
  gather_facts: false
  any_errors_fatal: true
  roles:
    - troika.mq.instance
    - role: troika.mq.tls
      when: troika_tls | bool and troika_tls_issue | bool
    - troika.mq.service
  tasks:
    - name: Schedule the backups
      ansible.builtin.import_role:
        name: troika.mq.backup
        tasks_from: schedule.yml

- name: Restart the replicas whose settings have changed
  hosts: "{{ troika_group | default('troika') }}:&troika_reached"
  become: true
  gather_facts: false
  any_errors_fatal: true
  serial: 1
  tasks:
    - name: Restart a replica
      ansible.builtin.include_role:
        name: troika.mq.service
        tasks_from: restart.yml
      when: instance_before.running and instance_trial.differ and not service_instance.active

- name: Restart the active instance if its settings have changed
  hosts: "{{ troika_group | default('troika') }}:&troika_reached"
  become: true
  gather_facts: false
  any_errors_fatal: true
  serial: 1
  tasks:
    - name: Restart the active instance
      ansible.builtin.include_role:
        name: troika.mq.service
        tasks_from: restart.yml
      when: instance_before.running and instance_trial.differ and service_instance.active
