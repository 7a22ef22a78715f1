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
install_key: /etc/troika-repository.asc
install_apt_source: /etc/apt/sources.list.d/troika.list
install_repository_changed: "{{ install_source is changed or install_copied | default({}) is changed or install_listed | default({}) is changed }}"
