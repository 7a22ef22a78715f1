---
# What follows from the variables in defaults/main.yml.
troika_bin: /opt/mqm/bin
troika_unit: troika@{{ troika_queue_manager }}.service
troika_backup_unit: troika-backup@{{ troika_queue_manager }}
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
troika_metrics_password_file: "{{ troika_handout_dir }}/prometheus.password"
# The hosts of this host's queue manager, whether or not they are in the play.
troika_peers: "{{ groups[troika_group] | default([]) }}"
# Those that are in it, and have not failed.
troika_peers_at_work: "{{ troika_peers | select('in', ansible_play_hosts) | list }}"
# The address of each instance by its name, as qm.ini has it.
troika_addresses: "{{ dict(troika_members | map(attribute='name') | zip(troika_members | map(attribute='replication_address'))) }}"
troika_conname: "{% for member in troika_members %}{{ member.address }}({{ member.port }}){{ '' if loop.last else ',' }}{% endfor %}"
# Clients try the floating IP first.
troika_client_conname: "{{ troika_floating_ip.split('/')[0] ~ '(' ~ troika_port ~ '),' if troika_floating_ip else '' }}{{ troika_conname }}"
# The instances whose hosts are down, or left out by --limit.
troika_absent: "{{ troika_members | rejectattr('host', 'in', ansible_play_hosts_all) | map(attribute='name') | list }}"
# Exists while an instance runs with settings that have changed since. A reboot clears it too.
troika_restart_mark: /run/troika-restart-{{ troika_queue_manager }}
# How many hosts each mode takes. A mode also has roles/instance/tasks/MODE.yml.
troika_hosts_of_mode:
  native_ha: [3]
  multi_instance: [2]
  single: [1]
# The variables that are true or false, and those that are numbers, with their least values.
troika_switches:
  - troika_web_tls
  - troika_metrics
  - troika_allow_unsigned
  - troika_tls
  - troika_tls_allow_plain_text
  - troika_tls_issue
  - troika_tls_renew_on_host
  - troika_mqsc_again
  - troika_backup_fetch
  - troika_restore_from_host
  - troika_restore_release
  - troika_delete_data
troika_truths: ["true", "false", "yes", "no", "on", "off", "1", "0"]
troika_numbers:
  troika_port: 1
  troika_replication_port: 1
  troika_web_port: 0
  troika_heartbeat_timeout: 0
  troika_log_file_pages: 64
  troika_log_primary_files: 2
  troika_log_secondary_files: 1
  troika_timeout: 1
  troika_uid: 0
  troika_tls_days: 1
  troika_tls_renew_days: 0
  troika_backup_keep: 1
