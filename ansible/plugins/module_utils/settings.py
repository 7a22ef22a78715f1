"""The two files that the collection keeps for an instance: its block in qm.ini, and the unit's drop-in."""

from __future__ import annotations

import json
import os
import re
from pathlib import Path
from typing import Any

from ansible.module_utils.basic import AnsibleModule

BEGIN, END = "# BEGIN of the stanzas that Ansible keeps", "# END of the stanzas that Ansible keeps"
BLOCK = re.compile(rf"(?ms)^{BEGIN}\r?\n(.*?)^{END}\r?$\n?")
CREATED_WITH = "# Created with: "
# What crtmqm has written, and the block says again.
REPEATED = re.compile(r"(?m)^InstanceListener:\n   Port=\d+\n(?=[^\s#;]|# BEGIN|\Z)|^   Log(?:Prim|Second)aryFiles=\d+\n")

ARGUMENTS = {
    "ini": {"type": "path", "required": True},
    "stanzas": {"type": "str", "required": True},
    "drop_in": {"type": "path", "required": True},
    "unit": {"type": "str", "required": True},
    "created_with": {"type": "dict", "default": {}},
    "restart_mark": {"type": "path", "required": True},
}


def read(path: Path) -> str:
    """Keeps every byte, whatever the file's encoding. A missing file is empty."""
    return path.read_bytes().decode("utf-8", "surrogateescape") if path.exists() else ""


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def meaning(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip() and not line.lstrip().startswith("#")]


class Settings:
    """What the files held when it was made, and what they are to hold."""

    def __init__(self, module: AnsibleModule, wanted: dict[str, Any]) -> None:
        self.module, self.wanted = module, wanted
        self.ini, self.drop_in, self.mark = Path(wanted["ini"]), Path(wanted["drop_in"]), Path(wanted["restart_mark"])
        self.old = {self.ini: read(self.ini), self.drop_in: read(self.drop_in)}
        found = BLOCK.search(self.old[self.ini])
        self.block = found.group(1) if found else ""
        self.new = {self.ini: self.with_block(self.old[self.ini]), self.drop_in: wanted["unit"]}

    def with_block(self, text: str) -> str:
        found = BLOCK.search(text)
        before, after = (text[:found.start()], text[found.end():]) if found else (text, "")
        if before and not before.endswith("\n"):
            before += "\n"
        record = CREATED_WITH + json.dumps(self.wanted["created_with"], sort_keys=True)
        return "\n".join([REPEATED.sub("", before) + BEGIN, record, self.wanted["stanzas"].rstrip(), END, after])

    def created_with(self) -> dict[str, Any]:
        found = re.search(rf"(?m)^{CREATED_WITH}(.*)$", self.block)
        return json.loads(found.group(1)) if found else {}

    def changed(self) -> bool:
        return self.new != self.old

    def need_restart(self) -> bool:
        """The mark outlasts a run that was cut off between writing the files and the restart."""
        same_stanzas = meaning(self.block) == meaning(self.wanted["stanzas"])
        same_unit = meaning(self.old[self.drop_in]) == meaning(self.wanted["unit"])
        return self.mark.exists() or not (same_stanzas and same_unit)

    def apply(self) -> None:
        self.write(self.new)

    def put_back(self) -> None:
        self.write(self.old)

    def write(self, contents: dict[Path, str]) -> None:
        for path, text in contents.items():
            if text == read(path):
                continue
            path.parent.mkdir(exist_ok=True)
            draft = Path(f"{path}.ansible")
            with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_NOFOLLOW, 0o600), "wb") as file:
                file.write(encode(text))
                file.flush()
                os.fsync(file.fileno())
            self.module.atomic_move(str(draft), str(path))
            if path == self.drop_in:
                path.chmod(0o644)
                self.module.run_command(["systemctl", "daemon-reload"], check_rc=True)
