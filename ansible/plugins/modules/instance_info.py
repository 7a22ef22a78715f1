"""Reports on this host's instance of a queue manager."""

from __future__ import annotations

DOCUMENTATION = """
module: instance_info
short_description: Report on this host's instance of a queue manager
description: Changes nothing, and works on a host without Troika too.
author: The Troika authors
options:
  queue_manager: {description: Its name., type: str, required: true}
  wait_for: {description: "Wait until the queue manager is healthy, and fail if it never is.", type: str, choices: [healthy]}
  timeout: {description: Seconds to wait., type: int, default: 600}
  restart_mark: {description: A file that exists while the instance runs with old settings., type: path}
"""

EXAMPLES = """
- name: Wait until every instance is in sync
  troika.mq.instance_info:
    queue_manager: QM1
    wait_for: healthy
"""

RETURN = """
exists: {description: The instance has been created., type: bool, returned: always}
running: {description: It has a process., type: bool, returned: always}
active: {description: It serves the applications., type: bool, returned: always}
health: {description: The word of troika ha status., type: str, returned: always}
addresses: {description: The replication address of each instance by its name., type: dict, returned: always}
program_changed: {description: Its unit runs another program than is installed., type: bool, returned: always}
settings_changed: {description: It runs and restart_mark exists., type: bool, returned: always}
status: {description: The output of troika ha status --json., type: dict, returned: always}
"""

import json
import os
import time
from typing import Any

from ansible.module_utils.basic import AnsibleModule
from ansible_collections.troika.mq.plugins.module_utils.commands import BIN, run, state_of

HEALTH_CODES = (0, 1, 2, 3, 40, 71)


def status_of(module: AnsibleModule, name: str) -> dict[str, Any]:
    _, out = run(module, "troika", "ha", "status", "--json", name, accept=HEALTH_CODES)
    if not out:
        module.fail_json(msg=f"troika ha status {name} gave no answer: run it on the host to see why.")
    return json.loads(out)


def sound(status: dict[str, Any]) -> bool:
    """A restored queue manager that is held is as well as it can be."""
    in_sync = all(i["state"] in ("active", "in-sync") for i in status["instances"])
    return status["health"] == "healthy" or (status["health"] == "held" and in_sync)


def await_health(module: AnsibleModule, name: str) -> None:
    deadline = time.monotonic() + module.params["timeout"]
    while not sound(status := status_of(module, name)):
        if time.monotonic() > deadline:
            states = ", ".join(f"{i['name']} is {i['state']}" for i in status["instances"])
            why = "; ".join(filter(None, [status["waiting"], states]))
            module.fail_json(
                msg=f"Queue manager '{name}' is still {status['health']} after {module.params['timeout']} s ({why}). "
                f"Run 'troika doctor {name}' and 'journalctl -u troika@{name}' on the host.",
                status=status,
            )
        time.sleep(0.25)


def program_changed(module: AnsibleModule, name: str) -> bool:
    _, pid, _ = module.run_command(["systemctl", "show", "--property=MainPID", "--value", f"troika@{name}.service"])
    try:
        return not os.path.samefile(f"/proc/{pid.strip()}/exe", f"{BIN}/troika")
    except FileNotFoundError:
        return False


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "queue_manager": {"type": "str", "required": True},
            "wait_for": {"type": "str", "choices": ["healthy"]},
            "timeout": {"type": "int", "default": 600},
            "restart_mark": {"type": "path"},
        },
        supports_check_mode=True,
    )
    name, mark = module.params["queue_manager"], module.params["restart_mark"]
    if module.params["wait_for"]:
        await_health(module, name)
    state = state_of(module, name) if os.path.exists(f"{BIN}/troika") else ""
    status = status_of(module, name) if state else {"health": "stopped", "instances": []}
    running = status["health"] != "stopped"
    module.exit_json(
        changed=False,
        exists=bool(state),
        running=running,
        active=state == "RUNNING",
        health=status["health"],
        addresses={i["name"]: i["address"] for i in status["instances"]},
        program_changed=running and program_changed(module, name),
        settings_changed=running and bool(mark) and os.path.exists(mark),
        status=status,
    )


if __name__ == "__main__":
    main()
