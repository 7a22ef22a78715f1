"""How an instance is, waiting for it, and what troika doctor says when a wait fails."""

from __future__ import annotations

import json
import os
import time
from typing import Any, Callable, Dict

from ansible.module_utils.basic import AnsibleModule
from ansible_collections.troika.mq.plugins.module_utils.commands import BIN, run

Status = Dict[str, Any]

HEALTH_CODES = (0, 1, 2, 3, 40, 71)
# The words of troika ha status for a queue manager that has an active instance.
SERVING = ("healthy", "degraded", "held")
# An instance that has had no process for so many seconds is not about to join.
STOPPED_FOR = 20


def status_of(module: AnsibleModule, name: str) -> Status:
    _, out = run(module, "troika", "ha", "status", "--json", name, accept=HEALTH_CODES)
    if not out:
        module.fail_json(msg=f"troika ha status {name} gave no answer: run it on the host to see why.")
    return json.loads(out)


def in_sync(instance: dict[str, Any]) -> bool:
    return instance["state"] in ("active", "in-sync")


def sound(status: Status, without: list[str]) -> bool:
    """A restored queue manager that is held is as well as it can be, and so is one that lacks only the instances in without."""
    if status["health"] == "healthy":
        return True
    excused = status["health"] == "held" or (status["health"] == "degraded" and bool(without))
    return excused and all(in_sync(i) for i in status["instances"] if i["name"] not in without)


def joined(status: Status) -> bool:
    """Says that this host's instance is active or could take over, whatever the others do."""
    return status["health"] in SERVING and all(in_sync(i) for i in status["instances"] if i["name"] == status.get("instance"))


def wait_until(module: AnsibleModule, name: str, reached: Callable[[Status], bool], seconds: float) -> str:
    """Returns nothing, or what is still wrong when the time is up."""
    began = running = time.monotonic()
    while not reached(status := status_of(module, name)):
        now = time.monotonic()
        if status["health"] != "stopped":
            running = now
        if now - began > seconds or now - running > STOPPED_FOR:
            states = ", ".join(f"{i['name']} is {i['state']}" for i in status["instances"])
            why = "; ".join(filter(None, [status["waiting"], states]))
            return f"Queue manager '{name}' is still {status['health']} after {now - began:.0f} s" + (f" ({why})." if why else ".")
        time.sleep(0.25)
    return ""


def describe_faults(diagnosis: str) -> list[str]:
    """Takes the output of troika doctor --json."""
    faults = [f for f in json.loads(diagnosis)["findings"] if not f["advice"]]
    return [f"On {f['host']}, {f['setting']}: {f['problem']}. Remedy: {f['remedy']}." for f in faults]


def diagnose(module: AnsibleModule, name: str) -> str:
    """Returns what troika doctor finds, to follow the text of a failure."""
    code, out, err = module.run_command([f"{BIN}/troika", "doctor", "--json", name])
    if code not in (0, 1):
        return f"troika doctor has failed: {err.strip()}"
    faults = describe_faults(out)
    return "troika doctor finds: " + " ".join(faults) if faults else f"troika doctor finds no fault: see 'journalctl -u troika@{name}'."


def program_changed(module: AnsibleModule, name: str) -> bool:
    """Says that the unit runs another program than is installed."""
    _, pid, _ = module.run_command(["systemctl", "show", "--property=MainPID", "--value", f"troika@{name}.service"])
    try:
        return not os.path.samefile(f"/proc/{pid.strip()}/exe", f"{BIN}/troika")
    except FileNotFoundError:
        return False
