---
# Without troika_version, "latest" upgrades what "present" leaves alone.
install_state: present
install_version: "{{ troika_version }}"
