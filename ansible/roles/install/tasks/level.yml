---
# Before a roll back, on all hosts. A package says which format level it reads, unless that is only the first.
- name: Check the variables against the host
  ansible.builtin.import_tasks: check.yml

- name: Check that the older release can run the queue managers
  when: install_goes_down | bool and install_before.format_level > 1
  block:
    - name: Name the repository
      ansible.builtin.include_tasks: repository.yml

    - name: Ask what the release provides
      ansible.builtin.command:
        argv: "{{ install_provides[install_manager] }}"
      register: install_offer
      changed_when: false
      check_mode: false

    - name: Compare the format levels
      ansible.builtin.assert:
        quiet: true
        that: install_level | int >= install_before.format_level
        fail_msg: >-
          A queue manager of this host has format level {{ install_before.format_level }}, and release {{ install_version }} reads only
          level {{ install_level }}. It could not start, so no package has been changed.
      vars:
        install_level: "{{ (install_offer.stdout | regex_findall('troika-format-([0-9]+)') + [1]) | first }}"
