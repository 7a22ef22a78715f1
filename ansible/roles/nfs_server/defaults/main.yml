---
nfs_server_dir: /srv/troika
nfs_server_lease: 15
nfs_server_clients: "{{ groups[troika_group | default('troika')] }}"
