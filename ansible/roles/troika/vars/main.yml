---
# What follows from the variables in defaults/main.yml.
troika_bin: /opt/mqm/bin
troika_unit: troika@{{ troika_queue_manager }}.service
troika_data_dir: /var/mqm/qmgrs/{{ troika_queue_manager | replace('.', '!') }}
# Where the stanzas that Ansible keeps are.
troika_ini_file: "{{ '/etc/troika/' ~ troika_queue_manager ~ '.ini' if troika_mode == 'multi_instance' else troika_data_dir ~ '/qm.ini' }}"
troika_instance_flags: >-
  {{ ['-p', troika_port, '-lf', troika_log_file_pages, '-lp', troika_log_primary_files, '-ls', troika_log_secondary_files] + troika_create_flags }}
troika_package_names: [troika-runtime, troika-server, troika-tls]
# Clients belong to the cluster, since any member may serve them.
troika_realm: "{{ troika_cluster or troika_queue_manager }}"
troika_realm_hosts: "{{ troika_cluster_members | map(attribute='hosts') | flatten if troika_cluster else troika_peers }}"
troika_handout_dir: "{{ troika_state_dir }}/{{ troika_realm }}"
# The hosts of this host's queue manager, whether or not they are in the play.
troika_peers: "{{ groups[troika_group] | default([]) }}"
# Those that are in it, and have not failed.
troika_peers_at_work: "{{ troika_peers | select('in', ansible_play_hosts) | list }}"
# The address of each instance by its name, as qm.ini has it.
troika_addresses: "{{ dict(troika_members | map(attribute='name') | zip(troika_members | map(attribute='replication_address'))) }}"
troika_conname: "{% for member in troika_members %}{{ member.address }}({{ member.port }}){{ '' if loop.last else ',' }}{% endfor %}"
# Exists while an instance runs with settings that have changed since. A reboot clears it too.
troika_restart_mark: /run/troika-restart-{{ troika_queue_manager }}
# How many hosts each mode takes. A mode also has roles/instance/tasks/MODE.yml.
troika_hosts_of_mode:
  native_ha: [3]
  multi_instance: [2]
  single: [1]
