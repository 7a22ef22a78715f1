---
- name: Write the applications' files on the control node
  when: inventory_hostname == troika_realm_hosts | select('in', ansible_play_hosts) | first
  block:
    - name: Make their directory
      ansible.builtin.file:
        path: "{{ troika_handout_dir }}"
        state: directory
        mode: "0700"
      delegate_to: localhost
      vars:
        ansible_become: false

    - name: Keep each client's key repository
      troika.mq.certificate:
        authority: "{{ troika_tls_authority }}"
        repository: "{{ troika_handout_dir }}/{{ item }}"
        queue_manager: "{{ troika_realm }}"
        client: "{{ item }}"
        days: "{{ troika_tls_days }}"
        renew_days: "{{ troika_tls_renew_days }}"
      loop: "{{ troika_clients if troika_tls_issue | bool else [] }}"

    - name: Write the clients' environment
      ansible.builtin.template:
        src: client.env.j2
        dest: "{{ troika_handout_dir }}/client.env"
        mode: "0644"
      delegate_to: localhost
      vars:
        ansible_become: false

    - name: Write the targets for Prometheus
      ansible.builtin.template:
        src: prometheus-targets.json.j2
        dest: "{{ troika_handout_dir }}/prometheus-targets.json"
        mode: "0644"
      delegate_to: localhost
      vars:
        ansible_become: false
      when: troika_metrics | bool and troika_web_port | int > 0

    - name: Generate the channel table
      ansible.builtin.command:
        argv: "{{ [troika_bin ~ '/troika-client', 'ccdt', 'generate', '--channel', troika_channel] + handout_tls + handout_targets }}"
      vars:
        handout_peer: "{{ ['--peer', 'OU=' ~ troika_queue_manager] if troika_tls_issue | bool and not troika_cluster else [] }}"
        handout_tls: "{{ ['--cipher', 'ANY_TLS12_OR_HIGHER'] + handout_peer if troika_tls | bool else [] }}"
        handout_members: "{{ troika_cluster_members if troika_cluster else [{'name': troika_queue_manager, 'client_conname': troika_client_conname}] }}"
        handout_group: "{{ ['--group', troika_cluster] if troika_cluster else [] }}"
        handout_targets: >-
          {{ handout_group + handout_members | map(attribute='name') | zip(handout_members | map(attribute='client_conname')) | map('join', '=') | list }}
      register: handout_table
      changed_when: false
      check_mode: false
      # Check mode has installed nothing on a blank host.
      failed_when: handout_table.rc != 0 and not ansible_check_mode

    - name: Write the channel table
      ansible.builtin.copy:
        # Before 2.19, Ansible would parse the text and write it out its own way.
        content: "{{ (handout_table.stdout ~ '\n') | string }}"
        dest: "{{ troika_handout_dir }}/ccdt.json"
        mode: "0644"
      delegate_to: localhost
      vars:
        ansible_become: false
