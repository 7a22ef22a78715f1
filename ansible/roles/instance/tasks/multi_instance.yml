---
# Each host keeps its own stanzas and certificate, so root never writes to the shared storage.
- name: Mount and test the shared storage
  ansible.builtin.include_role:
    name: troika.mq.share

- name: Make the file for this host's stanzas
  when: not instance_before.exists and not ansible_check_mode
  block:
    - name: Make its directory
      ansible.builtin.file:
        path: "{{ troika_ini_file | dirname }}"
        state: directory
        mode: "0755"

    - name: Make it
      ansible.builtin.copy:
        content: "# This host's stanzas, which are read after the shared qm.ini.\n"
        dest: "{{ troika_ini_file }}"
        force: false
        group: mqm
        mode: "0640"

- name: Create the queue manager on one host, and list it on the other
  when: not instance_before.exists
  vars:
    instance_shared_data: "{{ troika_shared_dir }}/qmgrs/{{ troika_data_dir | basename }}"
    instance_exists: 8
  block:
    - name: Make the shared directories
      ansible.builtin.command:
        argv: [runuser, -u, mqm, --, mkdir, -p, "{{ troika_shared_dir }}/qmgrs", "{{ troika_shared_dir }}/log"]
      changed_when: true

    - name: Run crtmqm
      ansible.builtin.command:
        argv: "{{ [troika_bin ~ '/crtmqm'] + instance_places + troika_instance_flags + [troika_queue_manager] }}"
      vars:
        instance_places: [-md, "{{ troika_shared_dir }}/qmgrs", -ld, "{{ troika_shared_dir }}/log", -ii, "{{ troika_ini_file }}"]
      throttle: 1
      register: instance_created
      changed_when: instance_created.rc == 0
      failed_when: instance_created.rc not in [0, instance_exists]

    - name: Run addmqinf
      ansible.builtin.command:
        argv: ["{{ troika_bin }}/addmqinf", -v, "Name={{ troika_queue_manager }}", -v, "DataPath={{ instance_shared_data }}"]
      changed_when: true
      when: not ansible_check_mode and instance_created.rc == instance_exists

    - name: Lead each host to its own key repository
      ansible.builtin.command:
        argv: [runuser, -u, mqm, --, ln, -sfT, "{{ troika_data_dir }}/ssl", "{{ instance_shared_data }}/ssl"]
      throttle: 1
      changed_when: true
