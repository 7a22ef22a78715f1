---
# ansible-playbook -i multi-instance.yml troika.mq.multi_instance_lab
# With an NFS server of your own, leave out troika_nfs and run troika.mq.site.
all:
  vars:
    troika_uid: 909
  children:
    troika_nfs:
      hosts:
        aramis:
          ansible_host: 192.0.2.13
    troika:
      hosts:
        athos:
          ansible_host: 192.0.2.11
        porthos:
          ansible_host: 192.0.2.12
      vars:
        troika_mode: multi_instance
        troika_nfs_source: 192.0.2.13:/srv/troika
        troika_packages_dir: "{{ inventory_dir }}/../../dist"
        troika_allow_unsigned: true # unless "make packages" had a SIGNING_KEY
        troika_clients: [app]
        troika_mqsc: |
          DEFINE QLOCAL(APP.ORDERS) DEFPSIST(YES) REPLACE
