"""Administers a queue manager with pymqrest as it comes: administer.py BASE_URL USER PASSWORD."""

import sys
from collections.abc import Callable
from functools import partial

from pymqrest import BasicAuth, EnsureAction, LTPAAuth, MQRESTAuthError, MQRESTCommandError, MQRESTSession


def expect(got: object, want: object) -> None:
    if got != want:
        raise AssertionError(f"got {got!r}, not {want!r}")


def refused(kind: type[Exception], call: Callable[[], object]) -> None:
    try:
        call()
    except kind:
        return
    raise AssertionError(f"no {kind.__name__}")


def queues(mq: MQRESTSession) -> None:
    description = "It's <b>ours</b>) PUT(DISABLED"
    mq.define_qlocal("PY.ORDERS", {"max_queue_depth": 7, "description": description, "default_persistence": "yes"})
    (queue,) = mq.display_queue("PY.*")
    expect((queue["queue_name"], queue["max_queue_depth"], queue["description"]), ("PY.ORDERS", 7, description))
    refused(MQRESTCommandError, lambda: mq.define_qlocal("PY.ORDERS"))
    mq.alter_qlocal("PY.ORDERS", {"max_queue_depth": 9})
    expect(len(mq.display_queue("*", where="max_queue_depth EQ 9")), 1)
    expect(mq.display_qstatus("PY.ORDERS")[0]["current_queue_depth"], 0)
    for depth, action in (5, EnsureAction.CREATED), (5, EnsureAction.UNCHANGED), (6, EnsureAction.UPDATED):
        expect(mq.ensure_qlocal("PY.KEPT", {"max_queue_depth": depth}).action, action)
    mq.define_qalias("PY.ALIAS", {"target_queue_name": "PY.ORDERS"})
    mq.define_qremote("PY.REMOTE", {"remote_queue_name": "Q", "remote_queue_manager_name": "QM2"})
    expect(len(mq.display_queue("PY.*")), 4)
    mq.clear_qlocal("PY.ORDERS")
    mq.delete_qalias("PY.ALIAS")
    mq.delete_qremote("PY.REMOTE")
    mq.delete_qlocal("PY.ORDERS")
    mq.delete_qlocal("PY.KEPT")
    refused(MQRESTCommandError, lambda: mq.display_queue("PY.*"))


def others(mq: MQRESTSession) -> None:
    for kind, attributes in {
        "channel": {"channel_type": "SVRCONN"},
        "topic": {"topic_string": "price/fruit"},
        "namelist": {"names": ["A", "b"]},
        "process": {"application_id": "/bin/true"},
        "listener": {"transport_type": "TCP", "port": 1},
    }.items():
        same = {key: value for key, value in attributes.items() if key.endswith("_type")}
        getattr(mq, f"define_{kind}")("PY.ONE", attributes)
        getattr(mq, f"alter_{kind}")("PY.ONE", same | {"description": "altered"})
        (shown,) = getattr(mq, f"display_{kind}")("PY.ONE")
        expect({key: shown[key] for key in attributes} | {"description": shown["description"]}, attributes | {"description": "altered"})
        getattr(mq, f"delete_{kind}")("PY.ONE")
        refused(MQRESTCommandError, partial(getattr(mq, f"display_{kind}"), "PY.ONE"))


def displays(mq: MQRESTSession, lenient: MQRESTSession) -> None:
    """The library refuses a whole answer for one field that it does not know."""
    mq.alter_qmgr({"description": "from Python"})
    expect((mq.display_qmgr() or {})["description"], "from Python")
    expect((mq.display_qmstatus() or {})["queue_manager_name"], "QM1")
    for kind in "queue", "qstatus", "channel", "topic", "listener", "namelist", "process":
        expect(bool(getattr(mq, f"display_{kind}")("*")), True)
    # Its tables for these lack even the field that names the object.
    for kind in "lsstatus", "authinfo", "chlauth", "service":
        expect(bool(getattr(lenient, f"display_{kind}")("*")), True)


def main(base: str, user: str, password: str) -> None:
    refused(MQRESTAuthError, lambda: MQRESTSession(base, "QM1", credentials=LTPAAuth(user, "wrong")))
    refused(MQRESTCommandError, lambda: MQRESTSession(base, "QM1", credentials=BasicAuth(user, "wrong")).define_qlocal("PY.NO"))
    for credentials in BasicAuth(user, password), LTPAAuth(user, password):
        mq = MQRESTSession(base, "QM1", credentials=credentials)
        queues(mq)
        others(mq)
        displays(mq, MQRESTSession(base, "QM1", credentials=credentials, mapping_strict=False))


if __name__ == "__main__":
    main(*sys.argv[1:])
