"""Opens ports in the host's firewall."""

from __future__ import annotations

DOCUMENTATION = """
module: firewall
short_description: Open TCP ports in firewalld or ufw, whichever is active
description: The ports are open at once and after a reboot. It reloads nothing, closes nothing, and turns no firewall on.
author: The Troika authors
options:
  ports:
    description: Each has a number and, for firewalld, a zone, which is otherwise the default one.
    type: list
    elements: dict
    required: true
"""

EXAMPLES = """
- name: Admit clients and peers
  troika.mq.firewall:
    ports: [{number: 1414}, {number: 9414, zone: internal}]
"""

RETURN = """
opened: {description: The ports that were closed., type: list, returned: always}
"""

import re

from ansible.module_utils.basic import AnsibleModule


def open_in_firewalld(module: AnsibleModule, command: str, port: str, zone: str) -> bool:
    closed = False
    running = [command, f"--zone={zone}"] if zone else [command]
    for argv in (running, [*running, "--permanent"]):
        if module.run_command([*argv, f"--query-port={port}"])[0] != 0:
            closed = True
            if not module.check_mode:
                module.run_command([*argv, f"--add-port={port}"], check_rc=True)
    return closed


def main() -> None:
    port_spec = {"number": {"type": "int", "required": True}, "zone": {"type": "str", "default": ""}}
    module = AnsibleModule(
        argument_spec={"ports": {"type": "list", "elements": "dict", "required": True, "options": port_spec}},
        supports_check_mode=True,
    )
    module.run_command_environ_update = {"LC_ALL": "C.UTF-8", "LANGUAGE": "C"}
    zones = {f"{port['number']}/tcp": port["zone"] for port in module.params["ports"]}
    firewalld, ufw = module.get_bin_path("firewall-cmd"), module.get_bin_path("ufw")
    opened = []
    if firewalld and module.run_command(["systemctl", "is-active", "firewalld.service"])[0] == 0:
        opened += [port for port, zone in zones.items() if open_in_firewalld(module, firewalld, port, zone)]
    rules = module.run_command([ufw, "status"])[1] if ufw else ""
    if "Status: active" in rules:
        closed = [port for port in zones if not re.search(rf"(?m)^{port} +ALLOW +Anywhere", rules)]
        for port in [] if module.check_mode else closed:
            module.run_command([ufw, "allow", port, "comment", "Troika"], check_rc=True)
        opened += closed
    module.exit_json(changed=bool(opened), opened=opened)


if __name__ == "__main__":
    main()
