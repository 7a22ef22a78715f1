"""Runs each MQSC script once."""

from __future__ import annotations

DOCUMENTATION = """
module: mqsc
short_description: Run new and changed MQSC scripts on the active instance
description:
  - Does nothing on a host whose instance is not active.
  - The digest of each script that has run without fault is kept in a namelist TROIKA.ANSIBLE.*, so it fails over.
author: The Troika authors
options:
  queue_manager: {description: Its name., type: str, required: true}
  scripts:
    description: In order. Each has a name, and either text or a file on the control node.
    type: list
    elements: dict
    required: true
  again: {description: Run the unchanged scripts too., type: bool, default: false}
  only_read: {description: Read the scripts on the control node and run none., type: bool, default: false}
"""

EXAMPLES = """
- name: Define the queues
  troika.mq.mqsc:
    queue_manager: QM1
    scripts:
      - {name: orders, file: orders.mqsc}
      - {name: limits, text: ALTER QMGR MAXMSGL(104857600)}
"""

RETURN = """
active: {description: This host's instance is the active one., type: bool, returned: always}
ran: {description: The names of the scripts that ran., type: list, returned: always}
"""

import base64
import hashlib
import os
import re

from ansible.module_utils.basic import AnsibleModule
from ansible_collections.troika.mq.plugins.module_utils.commands import BIN, state_of

PREFIX = "TROIKA.ANSIBLE."
SOME_FAILED = 10


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32].upper()


def runmqsc(module: AnsibleModule, script: bytes, *flags: str) -> tuple[int, str]:
    argv = [f"{BIN}/runmqsc", *flags, module.params["queue_manager"]]
    code, out, err = module.run_command(argv, data=script, binary_data=True, errors="replace")
    return code, out + err


def failures(output: str) -> str:
    """Returns what runmqsc said of the commands that failed, each with its line."""
    commands = re.split(r"(?m)^(?= *\d+ : )", output)
    return "".join([c for c in commands if re.search(r"(?m)^(AMQ|TRK)\d+[ES]:|^AMQ8405I:", c)][:20]) or output[-2000:]


def applied(module: AnsibleModule) -> dict[str, str]:
    code, out = runmqsc(module, f"DISPLAY NAMELIST({PREFIX}*) NAMES\n".encode(), "-e")
    if code not in (0, SOME_FAILED):
        module.fail_json(msg=f"runmqsc: {out.strip()}")
    return dict(re.findall(r"(?s)NAMELIST\(([^)]+)\).*?NAMES\(([^)]*)\)", out))


def apply(module: AnsibleModule, name: str, content: bytes, namelist: str, ran: list[str]) -> None:
    description = re.sub(r"[^\w./ -]", "?", name, flags=re.ASCII)[-64:]
    record = f"DEFINE NAMELIST({namelist}) DESCR('{description}') NAMES({digest(content)}) REPLACE\n".encode()
    # The first pass checks only the syntax, so that a typing error changes nothing.
    passes: list[tuple[bytes, list[str]]] = [(content, ["-v"]), (content, []), (record, [])]
    for script, flags in passes:
        code, out = runmqsc(module, script, *flags)
        if code != 0:
            module.fail_json(msg=f"The MQSC of {name} failed, and will run again next time:\n{failures(out)}", ran=ran, active=True)


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "queue_manager": {"type": "str", "required": True},
            "scripts": {"type": "list", "elements": "dict", "required": True},
            "again": {"type": "bool", "default": False},
        },
        supports_check_mode=True,
    )
    ran: list[str] = []
    if not os.path.exists(f"{BIN}/troika") or state_of(module, module.params["queue_manager"]) != "RUNNING":
        module.exit_json(changed=False, active=False, ran=ran)
    known = applied(module)
    for script in module.params["scripts"]:
        name, content = script["name"], base64.b64decode(script["content"])
        namelist = PREFIX + digest(name.encode())
        if content.strip() and (module.params["again"] or known.get(namelist) != digest(content)):
            if not module.check_mode:
                apply(module, name, content, namelist, ran)
            ran.append(name)
    module.exit_json(changed=bool(ran), active=True, ran=ran)


if __name__ == "__main__":
    main()
