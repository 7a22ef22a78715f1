---
# In the inventory, hosts that keep their disks have new replication addresses or ports.
- name: Check the new addresses on every host
  hosts: "{{ troika_group | default('troika') }}"
  become: true
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Try them
      ansible.builtin.import_role:
        name: troika.mq.instance
        tasks_from: check.yml

    - name: Check that this is the group that is at work
      ansible.builtin.assert:
        quiet: true
        that: troika_absent | length == 0 and instance_trial.addresses | sort == troika_addresses | sort
        fail_msg: This needs all three hosts of a Native HA group, each with its instance. For a new host, run troika.mq.replace.

    - name: Open the ports
      ansible.builtin.import_role:
        name: troika.mq.instance
        tasks_from: firewall.yml

- name: Move one instance at a time
  hosts: "{{ troika_group | default('troika') }}"
  become: true
  gather_facts: false
  any_errors_fatal: true
  serial: 1
  roles:
    - troika.mq.troika
  tasks:
    - name: Move an instance that any host has at another address
      vars:
        readdress_new: "{{ troika_addresses[troika_instance | string] }}"
        readdress_old: >-
          {{ troika_peers | map('extract', hostvars, ['instance_trial', 'addresses', troika_instance | string]) | reject('eq', readdress_new) | list }}
      when: readdress_old | length > 0 and not ansible_check_mode
      block:
        - name: Move it
          ansible.builtin.include_role:
            name: troika.mq.instance
            tasks_from: readdress.yml
          vars:
            instance_address: "{{ readdress_new }}"
      rescue:
        - name: Move it back
          ansible.builtin.include_role:
            name: troika.mq.instance
            tasks_from: readdress.yml
          vars:
            instance_address: "{{ readdress_old[0] }}"

        - name: Move no other
          ansible.builtin.fail:
            msg: "{{ troika_instance }} did not rejoin at {{ readdress_new }}, and is back at {{ readdress_old[0] }}."

- name: Renew the certificates and the applications' files
  ansible.builtin.import_playbook: site.yml
