---
# The playbooks that can do without a host begin with this one, and then work on the group troika_reached.
- name: Find the hosts that answer
  hosts: "{{ troika_group | default('troika') }}"
  gather_facts: false
  tasks:
    - name: Call each host once a run
      when: group_names | intersect(['troika_reached', 'troika_unreached']) | length == 0
      block:
        - name: Call the host
          ansible.builtin.ping:
          ignore_unreachable: true
          register: reach_answer

        - name: Note whether it has answered
          ansible.builtin.group_by:
            key: "{{ 'troika_unreached' if reach_answer.unreachable | default(false) else 'troika_reached' }}"
          changed_when: false

    - name: Go on without a host that is down, unless all are
      ansible.builtin.assert:
        that: groups[troika_group | default('troika')] | intersect(groups.troika_reached | default([])) | length > 0
        success_msg: "{{ inventory_hostname }} does not answer, and is left out. Run this again when it is back."
        fail_msg: No host of this queue manager answers.
      when: "'troika_unreached' in group_names"
