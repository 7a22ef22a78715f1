---
# Without troika_version, "latest" upgrades what "present" leaves alone.
install_state: present
install_version: "{{ troika_version }}"
# Only the playbook upgrade goes to an older release.
install_may_go_down: false
