---
# For a play with "serial: 1". A host gets the packages only in its turn, so a version that does not
# start is on no other.
- name: Install the version
  ansible.builtin.include_role:
    name: troika.mq.install
  vars:
    install_state: latest

- name: See whether the instance runs what is installed
  troika.mq.instance_info:
    queue_manager: "{{ troika_queue_manager }}"
  register: service_installed

- name: Restart the instance
  ansible.builtin.include_tasks: restart.yml
  when: service_installed.program_changed
