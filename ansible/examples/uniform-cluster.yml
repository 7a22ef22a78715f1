---
# ansible-playbook -i uniform-cluster.yml troika.mq.uniform_cluster
troika:
  vars:
    troika_cluster: UNICLUS
    troika_packages_dir: "{{ inventory_dir }}/../../dist"
    troika_allow_unsigned: true # unless "make packages" had a SIGNING_KEY
    troika_clients: [app]
    troika_mqsc: |
      DEFINE QLOCAL(APP.ORDERS) CLUSTER(UNICLUS) DEFBIND(NOTFIXED) DEFPSIST(YES) REPLACE
  children:
    qm1:
      vars: {troika_group: qm1, troika_queue_manager: QM1}
      hosts:
        athos: {ansible_host: 192.0.2.11}
        porthos: {ansible_host: 192.0.2.12}
        aramis: {ansible_host: 192.0.2.13}
    qm2:
      vars: {troika_group: qm2, troika_queue_manager: QM2}
      hosts:
        alpha: {ansible_host: 192.0.2.21}
        beta: {ansible_host: 192.0.2.22}
        gamma: {ansible_host: 192.0.2.23}
    qm3:
      vars: {troika_group: qm3, troika_queue_manager: QM3, troika_mode: single}
      hosts:
        solo: {ansible_host: 192.0.2.31}
