---
install_manager: "{{ troika_package_manager or ansible_facts.pkg_mgr | regex_replace('[0-9]+$', '') }}"
install_debian_architectures:
  x86_64: amd64
  aarch64: arm64
# What a host needs of troika_packages_dir: the packages first, then what lists them.
install_files:
  apt:
    - troika-*_{{ install_version or '*' }}-1_{{ install_debian_architectures[ansible_facts.architecture] | default('') }}.deb
    - Packages
    - "*Release"
  dnf:
    - troika-*-{{ install_version or '*' }}-1.{{ ansible_facts.architecture }}.rpm
install_copy: /var/cache/troika
install_url: "{{ troika_repository_url or 'file://' ~ install_copy }}"
# The public key on the control node. A signed dist brings its own.
install_own_key: >-
  {{ troika_repository_key or (query('ansible.builtin.fileglob', troika_packages_dir ~ '/troika.asc') | join if troika_packages_dir else '') }}
install_goes_down: >-
  {{ install_version | string | length > 0 and install_before.release | length > 0 and install_before.release is version(install_version, '>') }}
install_key: /etc/troika-repository.asc
install_apt_source: /etc/apt/sources.list.d/troika.list
install_repository_changed: "{{ install_source is changed or install_copied | default({}) is changed or install_listed | default({}) is changed }}"
install_provides:
  apt: [apt-cache, show, "troika-server={{ install_version }}-1"]
  dnf: [dnf, --quiet, --assumeyes, repoquery, --repo, troika, --provides, "troika-server-{{ install_version }}"]
# From 2.15 on, Ansible must be told which dnf a host has if that is not the host's own package manager.
install_dnf_backend: "{{ 'dnf4' if ansible_facts.pkg_mgr is not match('dnf') and ansible_version.full is version('2.15', '>=') else '' }}"
