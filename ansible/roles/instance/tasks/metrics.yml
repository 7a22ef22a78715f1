---
# The instance reads the file for each login, so nothing is restarted.
- name: Make the directory for Prometheus's password
  ansible.builtin.file:
    path: "{{ troika_handout_dir }}"
    state: directory
    mode: "0700"
  throttle: 1
  delegate_to: localhost
  vars:
    ansible_become: false

- name: Choose that password, once
  ansible.builtin.copy:
    content: "{{ lookup('ansible.builtin.password', '/dev/null chars=ascii_letters,digits length=32') }}\n"
    dest: "{{ troika_metrics_password_file }}"
    force: false
    mode: "0600"
  diff: false
  throttle: 1
  delegate_to: localhost
  vars:
    ansible_become: false

- name: Give it to the instance
  when: not ansible_check_mode or (instance_before.exists and troika_metrics_password_file is file)
  block:
    - name: Make the directory for the instance's secrets
      ansible.builtin.file:
        path: "{{ troika_data_dir }}/ssl"
        state: directory
        owner: mqm
        mode: u+rwx,o=
        follow: false

    - name: Copy the password
      ansible.builtin.copy:
        src: "{{ troika_metrics_password_file }}"
        dest: "{{ troika_data_dir }}/ssl/metrics.password"
        owner: mqm
        group: mqm
        mode: "0600"
      diff: false
