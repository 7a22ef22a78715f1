"""Reports on what a host has of Troika."""

from __future__ import annotations

DOCUMENTATION = """
module: installation_info
short_description: Report on the installed release, and on what the host's queue managers need of another
description: Changes nothing, and works on a host without Troika too.
author: The Troika authors
options:
  users: {description: Accounts to look for., type: list, elements: str, default: []}
"""

EXAMPLES = """
- name: Look at the installation
  troika.mq.installation_info:
"""

RETURN = """
release: {description: The installed release or nothing., type: str, returned: always}
format_level: {description: The highest of this host's queue managers., type: int, returned: always}
queue_managers: {description: The names that dspmq lists., type: list, returned: always}
unknown_users: {description: Those of users that the host does not know., type: list, returned: always}
uid: {description: The number of the user mqm or 0., type: int, returned: always}
"""

import json
import os
import pwd
import re
from pathlib import Path

from ansible.module_utils.basic import AnsibleModule
from ansible_collections.troika.mq.plugins.module_utils.commands import BIN, run
from ansible_collections.troika.mq.plugins.module_utils.settings import read


def shared_levels(module: AnsibleModule) -> list[int]:
    """Shared storage may hang, or take root for nobody."""
    levels = []
    for directory in re.findall(r'(?m)^\s*DataPath="?([^"\r\n]+)', read(Path("/var/mqm/mqs.ini"))):
        argv = ["timeout", "-s", "KILL", "10", "runuser", "-u", "mqm", "--", "cat", f"{directory.strip()}/format-level"]
        code, out, _ = module.run_command(argv, expand_user_and_vars=False)
        if code == 0:
            levels.append(int(out))
    return levels


def format_level(module: AnsibleModule, listing: str) -> int:
    """An instance that has ended has left its level in a file."""
    levels = [1] + [int(path.read_text(encoding="ascii")) for path in Path("/var/mqm/qmgrs").glob("*/format-level")]
    levels += shared_levels(module)
    for name in re.findall(r"QMNAME\(([^)]+)\) +STATUS\(RUNNING\)", listing):
        code, out, _ = module.run_command([f"{BIN}/troika", "format", "--json", name])
        if code == 0:
            levels.append(json.loads(out)["level"])
    return max(levels)


def uid(user: str) -> int | None:
    try:
        return pwd.getpwnam(user).pw_uid
    except KeyError:
        return None


def main() -> None:
    module = AnsibleModule(argument_spec={"users": {"type": "list", "elements": "str", "default": []}}, supports_check_mode=True)
    release = run(module, "dspmqver", "-b", "-f", "2")[1].strip() if os.path.exists(f"{BIN}/troika-client") else ""
    listing = run(module, "dspmq", "-n")[1] if os.path.exists(f"{BIN}/troika") else ""
    module.exit_json(
        changed=False,
        release=release,
        format_level=format_level(module, listing),
        queue_managers=re.findall(r"QMNAME\(([^)]+)\)", listing),
        unknown_users=[user for user in module.params["users"] if uid(user) is None],
        uid=uid("mqm") or 0,
    )


if __name__ == "__main__":
    main()
