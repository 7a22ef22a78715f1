"""Usage: peer.py ADDRESS send|receive|features QUEUE.

send puts a text, a binary and a map message. receive takes three and prints them as JSON.
"""

import json
import sys

from proton import Delivery, Event, Message
from proton.handlers import MessagingHandler, TransactionHandler
from proton.reactor import Container, Copy, DurableSubscription, Selector
from proton.utils import BlockingConnection

PATIENCE = 60


def send(connection: BlockingConnection, queue: str) -> None:
    sender = connection.create_sender(queue)
    for body in ("тройка", b"\x00\xff", {"horses": 3}):
        sender.send(Message(body=body, durable=True, inferred=isinstance(body, bytes), subject="order",
                            correlation_id="c-1", properties={"colour": "grey"}))


def receive(connection: BlockingConnection, queue: str) -> None:
    receiver = connection.create_receiver(queue, credit=1)
    for _ in range(3):
        m = receiver.receive(PATIENCE)
        body = bytes(m.body).hex() if isinstance(m.body, (bytes, memoryview)) else m.body
        print(json.dumps([body, m.durable, m.subject, m.correlation_id, m.properties], ensure_ascii=False, separators=(",", ":")))
        receiver.accept()


class Transactions(MessagingHandler, TransactionHandler):
    """Sends one message that is rolled back, and one that is committed."""

    def __init__(self, address: str, queue: str) -> None:
        super().__init__()
        self.address, self.queue, self.bodies = address, queue, ["undone", "committed"]

    def on_start(self, event: Event) -> None:
        self.container, self.connection = event.container, event.container.connect(self.address, reconnect=False)
        self.sender = self.container.create_sender(self.connection, self.queue)

    def on_sendable(self, event: Event) -> None:
        if not hasattr(self, "begun"):
            self.begun = self.container.declare_transaction(self.connection, handler=self)

    def on_transaction_declared(self, event: Event) -> None:
        event.transaction.send(self.sender, Message(body=self.bodies.pop(0)))
        event.transaction.abort() if self.bodies else event.transaction.commit()

    def on_transaction_aborted(self, event: Event) -> None:
        self.container.declare_transaction(self.connection, handler=self)

    def on_transaction_committed(self, event: Event) -> None:
        self.connection.close()


def features(connection: BlockingConnection, queue: str) -> None:
    Container(Transactions(sys.argv[1], queue)).run()
    anonymous = connection.create_sender(None)
    anonymous.send(Message(address=queue, body="blue", properties={"colour": "blue"}))
    browser = connection.create_receiver(queue, credit=10, name="browser", options=Copy())
    assert [browser.receive(PATIENCE).body for _ in range(2)] == ["committed", "blue"]
    selected = connection.create_receiver(queue, credit=1, name="selected", options=Selector("colour = 'blue'"))
    assert selected.receive(PATIENCE).body == "blue"
    selected.accept()
    receiver = connection.create_receiver(queue, credit=1)
    assert receiver.receive(PATIENCE).body == "committed"
    receiver.settle(Delivery.RELEASED)
    assert receiver.receive(PATIENCE).delivery_count == 0
    receiver.accept()
    replies = connection.create_receiver(None, dynamic=True, credit=1)
    anonymous.send(Message(address=replies.remote_source.address, body=bytes(1 << 20)))
    assert len(replies.receive(PATIENCE).body) == 1 << 20
    subscription = connection.create_receiver("topic://horses/+", credit=1, name="horses", options=DurableSubscription())
    anonymous.send(Message(address="topic://horses/grey", body="published", durable=True))
    assert subscription.receive(PATIENCE).body == "published"
    subscription.accept()
    subscription.close()


if __name__ == "__main__":
    opened = BlockingConnection(sys.argv[1], timeout=PATIENCE)
    {"send": send, "receive": receive, "features": features}[sys.argv[2]](opened, sys.argv[3])
    opened.close()
