---
# Every variable of the collection. README.md describes them.

# The queue manager
troika_queue_manager: QM1
troika_mode: native_ha
troika_group: troika
troika_instance: "{{ inventory_hostname_short }}"
troika_address: "{{ ansible_host | default(inventory_hostname) }}"
troika_replication_address: "{{ troika_address }}"
troika_port: 1414
troika_replication_port: 9414
troika_web_port: 9443
troika_web_tls: false
troika_metrics: true
troika_floating_ip: ""
troika_floating_interface: ""
troika_heartbeat_timeout: 0
troika_log_file_pages: 4096
troika_log_primary_files: 3
troika_log_secondary_files: 2
troika_create_flags: []
troika_ini: ""
troika_service_settings: {}
troika_timeout: 600

# The firewall
troika_firewall: auto
troika_firewall_zone: ""
troika_firewall_replication_zone: "{{ troika_firewall_zone }}"

# Shared storage, for troika_mode multi_instance
troika_shared_dir: /mnt/troika
troika_nfs_source: ""
troika_nfs_options: vers=4.2,hard

# A uniform cluster
troika_cluster: ""
troika_cluster_repositories: "{{ (troika_cluster_members | map(attribute='name') | list)[:2] }}"
troika_cluster_steer_queues: []

# Packages
troika_version: ""
troika_packages_dir: ""
troika_repository_url: ""
troika_repository_key: ""
troika_allow_unsigned: false
troika_package_manager: ""
troika_uid: 0
troika_administrators: []

# Certificates
troika_tls: true
troika_tls_allow_plain_text: false
troika_tls_issue: true
troika_tls_authority: "{{ troika_state_dir }}/ca"
troika_tls_days: 397
troika_tls_renew_days: 30
troika_tls_hosts: []
troika_tls_renew_on_host: false

# Objects and clients
troika_channel: APP.SVRCONN
troika_clients: []
troika_client_queues: [APP.**]
troika_mqsc: ""
troika_mqsc_files: []
troika_mqsc_again: false
troika_state_dir: "{{ inventory_dir }}/troika"

# Backups
troika_backup_dir: /var/backups/troika
troika_backup_fetch: true
troika_backup_schedule: ""
troika_backup_keep: 7
troika_restore_file: ""
troika_restore_from_host: false
troika_restore_release: false

# Other
troika_own_variables: []
troika_delete_data: false
