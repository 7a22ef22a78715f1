---
# A directory that exists may have other uses, so it keeps its owner and its mode.
- name: Look for the backups' directory
  ansible.builtin.stat:
    path: "{{ troika_backup_dir }}"
  register: backup_directory

# mqm passes through it to the scheduled backups.
- name: Make the backups' directory
  ansible.builtin.file:
    path: "{{ troika_backup_dir }}"
    state: directory
    mode: "0711"
  when: not backup_directory.stat.exists
