"""The control node's half of the module certificate. No private key travels."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleActionFail
from ansible.plugins.action import ActionBase
from ansible_collections.troika.mq.plugins.plugin_utils.authority import Authority, Identity, certificates, locked, new_key, pem, write
from cryptography import x509

ARGUMENTS = {
    "authority": {"type": "path", "required": True},
    "repository": {"type": "str", "required": True},
    "queue_manager": {"type": "str", "required": True},
    "instance": {"type": "str", "default": ""},
    "client": {"type": "str", "default": ""},
    "hosts": {"type": "list", "elements": "str", "default": []},
    "days": {"type": "int", "default": 397},
    "renew_days": {"type": "int", "default": 30},
    "create_authority": {"type": "bool", "default": True},
}


class ActionModule(ActionBase):
    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        _, self.args = self.validate_argument_spec(ARGUMENTS)
        self.task_vars = task_vars
        return self.keep_client() if self.args["client"] else self.keep_instance()

    def keep_instance(self) -> dict[str, Any]:
        args = self.args
        identity = Identity.of_instance(args["queue_manager"], args["instance"], args["hosts"])
        held = certificates(self.on_host("read"))
        authority = self.authority(create=args["create_authority"] and not held)
        if authority and held and authority.certificate not in held:
            raise AnsibleActionFail(
                f"{args['repository']}.pem does not trust the authority {args['authority']}.pem, so a certificate from that would part "
                "the instance from its peers. Set troika_tls_authority to the right one, or first import this one's .crt on every host."
            )
        if authority and authority.has_served(identity, held, args["renew_days"]):
            return {"changed": False, "renewed": False}
        if authority and not self._task.check_mode:
            # Only the key is taken from the request, so a host cannot choose its names.
            key = x509.load_pem_x509_csr(self.on_host("request").encode()).public_key()
            self.on_host("import", certificates=pem(authority.issue(identity, key, args["days"])) + pem(authority.certificate))
        return {"changed": True, "renewed": bool(held)}

    def keep_client(self) -> dict[str, Any]:
        args = self.args
        identity = Identity.of_client(args["queue_manager"], args["client"])
        path = Path(os.path.expanduser(args["repository"] + ".pem"))
        held = certificates(self.read(str(path))) if path.exists() else []
        authority = self.authority(create=args["create_authority"] and not held)
        if authority and authority.has_served(identity, held, args["renew_days"]):
            return {"changed": False, "renewed": False}
        if authority and not self._task.check_mode:
            key, key_text = new_key()
            with locked(path.parent):
                write(path, pem(authority.issue(identity, key.public_key(), args["days"])) + key_text + pem(authority.certificate), 0o600)
        return {"changed": True, "renewed": bool(held)}

    def authority(self, create: bool) -> Authority | None:
        """Returns None only in check mode, for an authority that would be made."""
        stem = self.args["authority"]
        if not os.path.exists(f"{stem}.pem"):
            if not create:
                raise AnsibleActionFail(
                    f"There is no {stem}.pem, and nobody who has a certificate already would trust a new authority. "
                    "Bring the file back, or set troika_tls_authority to where it is."
                )
            if not self._task.check_mode:
                Authority.create(stem)
        return Authority.load(stem, self.read)

    def read(self, path: str) -> str:
        """Reads a file of the control node, which Ansible Vault may have encrypted."""
        plain = self._loader.get_real_file(path)
        try:
            return Path(plain).read_text(encoding="utf-8", errors="replace")
        finally:
            self._loader.cleanup_tmp_file(plain)

    def on_host(self, step: str, **more: str) -> str:
        args = {"step": step, "repository": self.args["repository"], "queue_manager": self.args["queue_manager"], **more}
        result = self._execute_module("troika.mq.certificate", args, task_vars=self.task_vars)
        if result.get("failed"):
            raise AnsibleActionFail(result["msg"])
        return result["text"]
