---
- name: Look at the instance
  troika.mq.instance_info:
    queue_manager: "{{ troika_queue_manager }}"
  register: instance_before

# The command refuses while the old host answers.
- name: Tell a survivor the new host's address
  ansible.builtin.command:
    argv: ["{{ troika_bin }}/troika", ha, replace, --instance, "{{ item.key }}", --address, "{{ item.value }}", "{{ troika_queue_manager }}"]
  loop: "{{ troika_addresses | dict2items }}"
  when: instance_before.addresses[item.key] | default(item.value) != item.value
  changed_when: true
