"""Reads the scripts of the module mqsc on the control node, as bytes, since runmqsc knows their encodings."""

from __future__ import annotations

import base64
from typing import Any

from ansible.errors import AnsibleActionFail
from ansible.module_utils.parsing.convert_bool import boolean
from ansible.plugins.action import ActionBase


class ActionModule(ActionBase):
    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        scripts = [{"name": s["name"], "content": base64.b64encode(self.read(s)).decode()} for s in self._task.args["scripts"]]
        names = [s["name"] for s in scripts]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise AnsibleActionFail(f"Two MQSC scripts are named {repeated[0]}: rename one.")
        args = {**self._task.args, "scripts": scripts}
        if boolean(args.pop("only_read", False)):
            return {"changed": False}
        return self._execute_module("troika.mq.mqsc", args, task_vars=task_vars)

    def read(self, script: dict[str, str]) -> bytes:
        if "file" not in script:
            return script["text"].encode()
        # An encrypted file of Ansible Vault comes back as a temporary one.
        path = self._loader.get_real_file(self._find_needle("files", script["file"]))
        try:
            with open(path, "rb") as file:
                return file.read()
        finally:
            self._loader.cleanup_tmp_file(path)
