"""The host's half of the action certificate: it reads a key repository, makes a request, and imports the answer."""

from __future__ import annotations

DOCUMENTATION = """
module: certificate
short_description: Keep a certificate from the authority on the control node
description:
  - An instance's key is made on its host and stays there. A client's repository is written on the control node.
  - A certificate is replaced when its names or its issuer differ, or when it ends soon.
author: The Troika authors
options:
  authority: {description: The stem of the authority's .pem and .crt files., type: path, required: true}
  repository: {description: The stem of the key repository., type: str, required: true}
  queue_manager: {description: Its name., type: str, required: true}
  instance: {description: The name of the Native HA instance., type: str}
  client: {description: The name of a client whose certificate this is instead., type: str}
  hosts: {description: The names and addresses of the host., type: list, elements: str}
  days: {description: How long a new certificate lasts., type: int, default: 397}
  renew_days: {description: Replace one that ends within this many days., type: int, default: 30}
  create_authority: {description: Make the authority if neither it nor the repository exists., type: bool, default: true}
"""

EXAMPLES = """
- name: Keep the instance's certificate
  troika.mq.certificate:
    authority: troika/ca
    repository: /var/mqm/qmgrs/QM1/ssl/key
    queue_manager: QM1
    instance: athos
"""

RETURN = """
renewed: {description: It has replaced an earlier one., type: bool, returned: always}
"""

import os
import re
import tempfile
from pathlib import Path

from ansible.module_utils.basic import AnsibleModule
from ansible_collections.troika.mq.plugins.module_utils.commands import run


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "step": {"type": "str", "required": True, "choices": ["read", "request", "import"]},
            "repository": {"type": "path", "required": True},
            "queue_manager": {"type": "str", "required": True},
            "certificates": {"type": "str"},
        },
        supports_check_mode=True,
    )
    step, repository, text = module.params["step"], module.params["repository"], ""
    if step == "request":
        _, text = run(module, "troika-tls", "request", "--qmgr", module.params["queue_manager"], repository)
    elif step == "import":
        with tempfile.TemporaryDirectory() as directory:
            answer = Path(directory, "answer.crt")
            answer.write_text(module.params["certificates"], encoding="ascii")
            run(module, "troika-tls", "import", repository, str(answer))
    elif os.path.exists(f"{repository}.pem"):
        content = Path(f"{repository}.pem").read_text(encoding="utf-8", errors="replace")
        text = "\n".join(re.findall(r"-----BEGIN CERTIFICATE-----[^-]*-----END CERTIFICATE-----", content))
    module.exit_json(changed=step != "read", text=text)


if __name__ == "__main__":
    main()
