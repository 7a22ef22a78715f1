---
# ansible-playbook -i inventory.yml troika.mq.site
troika:
  hosts:
    athos:
      ansible_host: 192.0.2.11
    porthos:
      ansible_host: 192.0.2.12
    aramis:
      ansible_host: 192.0.2.13
  vars:
    troika_queue_manager: QM1
    troika_packages_dir: "{{ inventory_dir }}/../../dist"
    troika_allow_unsigned: true # unless "make packages" had a SIGNING_KEY
    troika_backup_schedule: "02:00 UTC"
    troika_clients: [app]
    troika_mqsc: |
      DEFINE QLOCAL(APP.ORDERS) DEFPSIST(YES) REPLACE
