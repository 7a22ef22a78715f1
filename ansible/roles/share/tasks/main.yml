---
- name: Mount the shared storage
  when: troika_nfs_source | length > 0
  block:
    - name: Look for the NFS client
      ansible.builtin.stat:
        path: /sbin/mount.nfs4
      register: share_client

    - name: Install the NFS client
      ansible.builtin.package:
        name: "{{ 'nfs-common' if ansible_facts.pkg_mgr | default('apt') == 'apt' else 'nfs-utils' }}"
        update_cache: true
      when: not share_client.stat.exists

    # The mount waits for a server that is down, and holds up nothing at boot but the queue manager.
    - name: Keep it in fstab
      ansible.builtin.lineinfile:
        path: /etc/fstab
        regexp: ^[^#\s]\S*\s+{{ troika_shared_dir | regex_escape }}\s
        line: "{{ troika_nfs_source }} {{ troika_shared_dir }} nfs4 {{ troika_nfs_options }},_netdev,nofail,retry=10000,x-systemd.mount-timeout=0 0 0"
        create: true
        mode: "0644"
      register: share_fstab

    - name: Name its unit
      ansible.builtin.command:
        argv: [systemd-escape, --path, --suffix=mount, "{{ troika_shared_dir }}"]
      register: share_unit
      changed_when: false
      check_mode: false

    - name: Mount it
      ansible.builtin.systemd:
        name: "{{ share_unit.stdout }}"
        state: started
        daemon_reload: "{{ share_fstab.changed }}"
      timeout: "{{ troika_timeout }}"
      when: not (ansible_check_mode and share_fstab is changed)

# The server may take root for nobody.
- name: Test it as mqm
  ansible.builtin.command:
    argv: [runuser, -u, mqm, --, "{{ troika_bin }}/amqmfsck", "{{ troika_shared_dir }}"]
  changed_when: false
