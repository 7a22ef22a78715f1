---
- name: Keep the instance's certificate
  troika.mq.certificate:
    authority: "{{ troika_tls_authority }}"
    repository: "{{ troika_data_dir }}/ssl/key"
    queue_manager: "{{ troika_queue_manager }}"
    instance: "{{ troika_instance if troika_mode == 'native_ha' else '' }}"
    hosts: >-
      {{ ([troika_address, inventory_hostname, troika_floating_ip.split('/')[0], troika_replication_address] + troika_tls_hosts) | select | unique | list }}
    days: "{{ troika_tls_days }}"
    renew_days: "{{ troika_tls_renew_days }}"
    # A new host beside running ones must not begin an authority that they do not trust, unless they have had no TLS.
    create_authority: >-
      {{ troika_tls_allow_plain_text | bool or
         troika_peers_at_work | map('extract', hostvars, 'instance_before') | selectattr('running') | list | length == 0 }}
  register: tls_certificate

- name: Keep the authority's revocation list
  ansible.builtin.copy:
    src: "{{ troika_tls_authority }}.crl"
    dest: "{{ troika_data_dir }}/ssl/ca.crl"
    mode: "0644"
  when: (troika_tls_authority ~ '.crl') | expanduser is file and (instance_before.exists or not ansible_check_mode)
  register: tls_revocations

- name: Have a running instance read them # noqa: no-handler (what follows relies on it)
  ansible.builtin.systemd:
    name: "{{ troika_unit }}"
    state: reloaded
  when: (tls_certificate is changed or tls_revocations is changed) and instance_before.running

- name: Give the renewal timer the authority
  when: troika_tls_renew_on_host | bool and not (ansible_check_mode and tls_certificate is changed)
  block:
    - name: Make its directory
      ansible.builtin.file:
        path: /etc/troika
        state: directory
        mode: "0755"

    - name: Copy it
      ansible.builtin.copy:
        src: "{{ troika_tls_authority }}.pem"
        dest: /etc/troika/ca.pem
        group: mqm
        mode: "0640"
      diff: false

- name: Keep the authority off the host
  ansible.builtin.file:
    path: /etc/troika/ca.pem
    state: absent
  when: not troika_tls_renew_on_host | bool
