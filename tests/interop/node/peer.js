// Usage: peer.js ADDRESS send|receive|features QUEUE.
// send puts a text, a binary and a map message. receive takes three and prints them as JSON.
const assert = require("node:assert");
const { on, once } = require("node:events");
const rhea = require("rhea");

const [address, mode, queue] = process.argv.slice(2);
const [host, port] = address.split(":");
const connection = rhea.connect({ host, port, reconnect: false });

async function put(sender, message) {
  sender.send(message);
  await once(sender, "accepted");
}

async function openSender(target) {
  const sender = connection.open_sender(target);
  await once(sender, "sendable");
  return sender;
}

async function next(source) {
  const [context] = await once(connection.open_receiver({ source }), "message");
  return context.message;
}

const modes = {
  async send() {
    const sender = await openSender(queue);
    for (const body of ["тройка", rhea.message.data_section(Buffer.from([0, 255])), { horses: 3 }]) {
      await put(sender, { body, durable: true, subject: "order", correlation_id: "c-1", application_properties: { colour: "grey" } });
    }
  },
  async receive() {
    let count = 0;
    for await (const [{ message: m }] of on(connection.open_receiver(queue), "message")) {
      const body = m.body.content ? m.body.content.toString("hex") : m.body;
      console.log(JSON.stringify([body, m.durable, m.subject, m.correlation_id, m.application_properties]));
      if (++count === 3) break;
    }
  },
  async features() {
    const anonymous = await openSender({ target: {} });
    for (const colour of ["red", "blue"]) {
      await put(anonymous, { to: queue, body: colour, application_properties: { colour } });
    }
    assert.equal((await next({ address: queue, distribution_mode: "copy" })).body, "red");
    assert.equal((await next({ address: queue, filter: rhea.filter.selector("colour = 'blue'") })).body, "blue");
    assert.equal((await next({ address: queue })).body, "red");
    const replies = connection.open_receiver({ source: { dynamic: true } });
    await once(replies, "receiver_open");
    const reply = once(replies, "message");
    await put(anonymous, { to: replies.source.address, body: "x".repeat(1 << 20) });
    assert.equal((await reply)[0].message.body.length, 1 << 20);
    const subscription = connection.open_receiver("topic://horses/+");
    await once(subscription, "receiver_open");
    const publication = once(subscription, "message");
    await put(anonymous, { to: "topic://horses/grey", body: "published" });
    assert.equal((await publication)[0].message.body, "published");
  },
};

modes[mode]().then(() => setImmediate(() => connection.close()));
