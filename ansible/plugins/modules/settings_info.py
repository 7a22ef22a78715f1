"""Tries an instance's settings without writing them."""

from __future__ import annotations

DOCUMENTATION = """
module: settings_info
short_description: Fail unless settings would work on this host
description:
  - Has troika doctor try them, and compares those that are fixed at creation with what the instance has.
  - Changes nothing. The instance need not exist.
author: The Troika authors
options:
  queue_manager: {description: Its name., type: str, required: true}
  settings: {description: As for the module instance., type: dict, required: true}
"""

EXAMPLES = """
- name: Try the settings
  troika.mq.settings_info:
    queue_manager: QM1
    settings: "{{ troika_settings }}"
"""

RETURN = """
differ: {description: A running instance needs a restart for them., type: bool, returned: always}
addresses: {description: The replication address of each instance by its name as qm.ini has it now., type: dict, returned: always}
ports: {description: The ports that the collection has given the instance so far., type: list, returned: always}
"""

import os
import pwd
import re
import tempfile
from pathlib import Path
from typing import Any

from ansible.module_utils.basic import AnsibleModule
from ansible_collections.troika.mq.plugins.module_utils.commands import BIN, run, state_of
from ansible_collections.troika.mq.plugins.module_utils.health import describe_faults
from ansible_collections.troika.mq.plugins.module_utils.settings import ARGUMENTS, Settings, encode, read

BAD_ARGUMENTS = 39


def created_with(name: str, settings: Settings) -> dict[str, Any]:
    """What crtmqm has written counts for more than the collection's own record."""
    known = settings.created_with()
    ini = read(Path("/var/mqm/qmgrs", name.replace(".", "!"), "qm.ini"))
    instance = re.search(r"NativeHALocalInstance:\s+Name=(\S+)", ini)
    pages = re.search(r"(?m)^\s*LogFilePages=(\d+)", ini)
    known["troika_mode"] = "multi_instance" if not ini else "native_ha" if "LogType=REPLICATED" in ini else "single"
    if instance:
        known["troika_instance"] = instance.group(1)
    if pages and "-lf" not in settings.wanted["created_with"].get("troika_create_flags", ""):
        known["troika_log_file_pages"] = pages.group(1)
    return known


def refuse_changes_since_creation(module: AnsibleModule, name: str, settings: Settings) -> None:
    known = created_with(name, settings)
    faults = [
        f"{variable} is '{value}', and {name} was created with '{known[variable]}'."
        for variable, value in sorted(settings.wanted["created_with"].items())
        if str(known.get(variable, value)) != str(value)
    ]
    if faults:
        remedy = "That is fixed at creation, so put it back. Change attributes with ALTER QMGR, and the rest by a backup and troika.mq.restore."
        module.fail_json(msg=" ".join([*faults, remedy]))


def try_ini(module: AnsibleModule, name: str, settings: Settings) -> None:
    text, instance = settings.new[settings.ini], settings.wanted["created_with"].get("troika_instance")
    if instance and not settings.old[settings.ini]:
        text += f"NativeHALocalInstance:\n   Name={instance}\n"
    # Paths in the file start at its directory.
    directory = settings.ini.parent if settings.old[settings.ini] else Path("/tmp")
    with tempfile.NamedTemporaryFile(dir=directory, prefix="trial-", suffix=".ini") as trial:
        trial.write(encode(text))
        trial.flush()
        os.fchown(trial.fileno(), pwd.getpwnam("mqm").pw_uid, -1)
        code, out = run(module, "troika", "doctor", "--json", "--ini", trial.name, name, accept=(0, 1, BAD_ARGUMENTS))
        if code == BAD_ARGUMENTS:  # The installed release can check only the syntax.
            run(module, "troika", "check", trial.name)
        elif faults := describe_faults(out):
            module.fail_json(msg="The settings would not work, so nothing has been changed. " + " ".join(faults).replace(trial.name, "qm.ini"))


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "queue_manager": {"type": "str", "required": True},
            "settings": {"type": "dict", "required": True, "options": ARGUMENTS},
        },
        supports_check_mode=True,
    )
    name, settings = module.params["queue_manager"], Settings(module, module.params["settings"])
    if os.path.exists(f"{BIN}/troika"):
        if state_of(module, name):
            refuse_changes_since_creation(module, name, settings)
        if settings.need_restart():
            try_ini(module, name, settings)
    module.exit_json(
        changed=False,
        differ=settings.need_restart(),
        addresses=dict(re.findall(r"NativeHAInstance:\s+Name=(\S+)\s+ReplicationAddress=(\S+)", settings.block)),
        ports=sorted({int(port) for port in re.findall(r"(?:Port=|Address=\S*\()(\d+)", settings.block)}),
    )


if __name__ == "__main__":
    main()
