---
- name: Open the ports in firewalld or ufw
  troika.mq.firewall:
    ports: "{{ instance_ports }}"
  vars:
    instance_all_ports:
      - {number: "{{ troika_port }}", zone: "{{ troika_firewall_zone }}"}
      - {number: "{{ troika_web_port }}", zone: "{{ troika_firewall_zone }}"}
      - {number: "{{ troika_replication_port if troika_mode == 'native_ha' else 0 }}", zone: "{{ troika_firewall_replication_zone }}"}
    # With auto, a port that is in use already stays as open as the site has made it.
    instance_left_alone: "{{ [0] + (instance_trial.ports if troika_firewall == 'auto' else []) }}"
    instance_ports: "{{ instance_all_ports | rejectattr('number', 'in', instance_left_alone + instance_left_alone | map('string') | list) | list }}"
  when: (troika_firewall == 'auto' or troika_firewall | bool) and instance_ports | length > 0
