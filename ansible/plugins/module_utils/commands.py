"""How the modules run Troika's commands."""

from __future__ import annotations

import re

from ansible.module_utils.basic import AnsibleModule

BIN = "/opt/mqm/bin"


def run(module: AnsibleModule, *argv: str, accept: tuple[int, ...] = (0,)) -> tuple[int, str]:
    """Returns a command's exit code and output. A code that is not accepted fails the task."""
    code, out, err = module.run_command([f"{BIN}/{argv[0]}", *argv[1:]], expand_user_and_vars=False)
    if code not in accept:
        module.fail_json(msg=f"{' '.join(argv)}: {err.strip() or out.strip()}", rc=code)
    return code, out


def state_of(module: AnsibleModule, queue_manager: str) -> str:
    """Returns the STATUS of dspmq in upper case, or nothing if there is no such queue manager."""
    unknown_name = 72
    _, out = run(module, "dspmq", "-n", "-m", queue_manager, accept=(0, unknown_name))
    found = re.search(r"STATUS\(([^)]*)\)", out)
    return found.group(1) if found else ""
