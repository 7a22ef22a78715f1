---
- name: Look at the instance
  troika.mq.instance_info:
    queue_manager: "{{ troika_queue_manager }}"
  register: uniform_instance

- name: Wait until the active instance knows every member
  ansible.builtin.command:
    argv: ["{{ troika_bin }}/runmqsc", "{{ troika_queue_manager }}"]
    stdin: DISPLAY CLUSQMGR(*) CLUSTER('{{ troika_cluster }}')
  register: uniform_known
  until: troika_cluster_members | map(attribute='name') | difference(uniform_known.stdout | regex_findall('CLUSQMGR[(]([^)*]+)[)]')) | length == 0
  retries: "{{ troika_timeout | int // 2 }}"
  delay: 2
  changed_when: false
  when: uniform_instance.active and not ansible_check_mode
  ignore_errors: true

- name: Say why it does not
  when: uniform_known is failed
  block:
    - name: Ask troika doctor
      ansible.builtin.command:
        argv: ["{{ troika_bin }}/troika", doctor, "{{ troika_queue_manager }}"]
      register: uniform_doctor
      changed_when: false
      failed_when: false

    - name: Give up
      ansible.builtin.fail:
        msg: "{{ troika_queue_manager }} does not know every member: see DISPLAY CHSTATUS(*). {{ uniform_doctor.stdout }}"
