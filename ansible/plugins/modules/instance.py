"""Starts, restarts and stops this host's instance without costing the quorum."""

from __future__ import annotations

DOCUMENTATION = """
module: instance
short_description: Run this host's instance with given settings
description:
  - It stops an instance that works only once the queue manager can do without it.
  - If the instance does not start or rejoin with new settings, it gets the old ones back, and the task fails with what troika doctor found.
author: The Troika authors
options:
  queue_manager: {description: Its name., type: str, required: true}
  state:
    description:
      - started leaves an instance that works as it is, whatever its settings. It restarts one that knows no active instance, if they differ.
      - current restarts an instance whose settings differ or, without settings, whose program does. Use it on one host at a time.
    type: str
    choices: [started, current, stopped]
    default: started
  settings:
    description: The paths ini, drop_in and restart_mark; the texts stanzas and unit; the variables created_with.
    type: dict
  alone: {description: No other instance can take over., type: bool, default: false}
  rejoin: {description: Wait until the instance is active or in sync., type: bool, default: true}
  timeout: {description: Seconds for each wait., type: int, default: 600}
"""

EXAMPLES = """
- name: Run the installed release
  troika.mq.instance:
    queue_manager: QM1
    state: current
"""

RETURN = """
restarted: {description: The instance has a new process., type: bool, returned: success}
"""

from ansible.module_utils.basic import AnsibleModule
from ansible_collections.troika.mq.plugins.module_utils.commands import BIN
from ansible_collections.troika.mq.plugins.module_utils.health import SERVING, diagnose, joined, program_changed, status_of, wait_until
from ansible_collections.troika.mq.plugins.module_utils.settings import ARGUMENTS, Settings

# Seconds after which a group without an active instance is more than between two.
ELECTION = 15


class Instance:
    def __init__(self, module: AnsibleModule) -> None:
        self.module, self.name = module, module.params["queue_manager"]
        self.unit = f"troika@{self.name}.service"
        self.settings = Settings(module, module.params["settings"]) if module.params["settings"] else None
        self.health = status_of(module, self.name)["health"]

    def systemctl(self, *args: str) -> tuple[int, str]:
        code, out, err = self.module.run_command(["systemctl", *args, self.unit])
        return code, (out + err).strip()

    def must(self, verb: str) -> None:
        self.module.run_command(["systemctl", verb, self.unit], check_rc=True)

    def is_of_use(self) -> bool:
        """Says that the queue manager may depend on it."""
        if self.health == "unavailable":
            return not wait_until(self.module, self.name, lambda status: status["health"] in SERVING, ELECTION)
        return self.health != "stopped"

    def await_spare(self) -> None:
        if self.module.params["alone"]:
            return
        timeout = f"{self.module.params['timeout']}s"
        code, _, err = self.module.run_command([f"{BIN}/troika", "ha", "safe-to-stop", "--wait", "--timeout", timeout, self.name])
        if code != 0:
            self.module.fail_json(msg=f"{err.strip().splitlines()[-1]} It was left as it is. {diagnose(self.module, self.name)}")

    def launch(self) -> str:
        """Starts it anew. Returns nothing, or what went wrong."""
        code, said = self.systemctl("restart")
        if code != 0:
            _, cause = self.systemctl("show", "--value", "--property=StatusText")
            return f"{self.unit} did not start: {cause or said}"
        return wait_until(self.module, self.name, joined, self.module.params["timeout"]) if self.module.params["rejoin"] else ""

    def restart(self) -> None:
        settings = self.settings
        if settings:
            settings.mark.touch()
            settings.apply()
        fault = self.launch()
        if fault:
            fault = f"{fault} {diagnose(self.module, self.name)} {self.recover()}"
        if settings:
            settings.mark.unlink()
        if fault:
            self.module.fail_json(msg=fault.strip(), changed=True)

    def recover(self) -> str:
        """Follows a failed launch, and says what it has done."""
        # A new instance has nothing to go back to. One that was made by hand has no block either, but it was running.
        if self.settings and (self.settings.block or self.health != "stopped") and self.settings.changed():
            self.settings.put_back()
            fault = self.launch()
            return f"This host has its earlier settings back, but: {fault}" if fault else "This host runs with its earlier settings again."
        if self.systemctl("is-enabled")[0] != 0:
            self.must("stop")  # or systemd would try until it could take another's ports
        return ""

    def stop(self) -> bool:
        if not self.module.check_mode:
            if self.is_of_use():
                self.await_spare()
            self.must("stop")
        return self.health != "stopped"

    def is_stale(self) -> bool:
        return self.settings.need_restart() if self.settings else program_changed(self.module, self.name)

    def run(self) -> dict[str, bool]:
        stale = self.is_stale()
        of_use = self.is_of_use() if stale else self.health != "stopped"
        restart = not of_use or (stale and self.module.params["state"] == "current")
        # Comments and repeated keys can change under a running instance.
        tidy = not stale and self.settings is not None and self.settings.changed()
        enable = self.settings is not None and self.systemctl("is-enabled")[0] != 0
        if not self.module.check_mode:
            if restart and of_use:
                self.await_spare()
            if restart:
                self.restart()
            elif tidy and self.settings:
                self.settings.apply()
            if enable:
                self.must("enable")
        return {"changed": restart or tidy or enable, "restarted": restart}


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "queue_manager": {"type": "str", "required": True},
            "state": {"type": "str", "choices": ["started", "current", "stopped"], "default": "started"},
            "settings": {"type": "dict", "options": ARGUMENTS},
            "alone": {"type": "bool", "default": False},
            "rejoin": {"type": "bool", "default": True},
            "timeout": {"type": "int", "default": 600},
        },
        supports_check_mode=True,
    )
    instance = Instance(module)
    if module.params["state"] == "stopped":
        module.exit_json(changed=instance.stop(), restarted=False)
    module.exit_json(**instance.run())


if __name__ == "__main__":
    main()
