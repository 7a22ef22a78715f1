"""Reports on what a host has of Troika."""

from __future__ import annotations

DOCUMENTATION = """
module: installation_info
short_description: Report on the installed release, and on what the host's queue managers need of another
description: Changes nothing, and works on a host without Troika too.
author: The Troika authors
"""

EXAMPLES = """
- name: Look at the installation
  troika.mq.installation_info:
"""

RETURN = """
release: {description: The installed release or nothing., type: str, returned: always}
format_level: {description: The highest of this host's queue managers., type: int, returned: always}
uid: {description: The number of the user mqm or 0., type: int, returned: always}
"""

import json
import os
import pwd
import re
from pathlib import Path

from ansible.module_utils.basic import AnsibleModule
from ansible_collections.troika.mq.plugins.module_utils.commands import BIN, run


def format_level(module: AnsibleModule) -> int:
    """An instance that has ended has left its level in a file."""
    levels = [1] + [int(path.read_text(encoding="ascii")) for path in Path("/var/mqm/qmgrs").glob("*/format-level")]
    if os.path.exists(f"{BIN}/troika"):
        for name in re.findall(r"QMNAME\(([^)]+)\) +STATUS\(RUNNING\)", run(module, "dspmq", "-n")[1]):
            code, out, _ = module.run_command([f"{BIN}/troika", "format", "--json", name])
            if code == 0:
                levels.append(json.loads(out)["level"])
    return max(levels)


def uid() -> int:
    try:
        return pwd.getpwnam("mqm").pw_uid
    except KeyError:
        return 0


def main() -> None:
    module = AnsibleModule(argument_spec={}, supports_check_mode=True)
    release = run(module, "dspmqver", "-b", "-f", "2")[1].strip() if os.path.exists(f"{BIN}/troika-client") else ""
    module.exit_json(changed=False, release=release, format_level=format_level(module), uid=uid())


if __name__ == "__main__":
    main()
