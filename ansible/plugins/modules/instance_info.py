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
  without: {description: Instances that the wait does without., type: list, elements: str, default: []}
  timeout: {description: Seconds to wait., type: int, default: 600}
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
serving: {description: It knows of an active instance., type: bool, returned: always}
health: {description: The word of troika ha status., type: str, returned: always}
addresses: {description: The replication address of each instance by its name., type: dict, returned: always}
program_changed: {description: Its unit runs another program than is installed., type: bool, returned: always}
status: {description: The output of troika ha status --json., type: dict, returned: always}
"""

import os

from ansible.module_utils.basic import AnsibleModule
from ansible_collections.troika.mq.plugins.module_utils.commands import BIN, state_of
from ansible_collections.troika.mq.plugins.module_utils.health import SERVING, diagnose, program_changed, sound, status_of, wait_until


def await_health(module: AnsibleModule, name: str) -> None:
    fault = wait_until(module, name, lambda status: sound(status, module.params["without"]), module.params["timeout"])
    if fault:
        module.fail_json(msg=f"{fault} {diagnose(module, name)}", status=status_of(module, name))


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "queue_manager": {"type": "str", "required": True},
            "wait_for": {"type": "str", "choices": ["healthy"]},
            "without": {"type": "list", "elements": "str", "default": []},
            "timeout": {"type": "int", "default": 600},
        },
        supports_check_mode=True,
    )
    name = module.params["queue_manager"]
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
        serving=status["health"] in SERVING,
        health=status["health"],
        addresses={i["name"]: i["address"] for i in status["instances"]},
        program_changed=running and program_changed(module, name),
        status=status,
    )


if __name__ == "__main__":
    main()
