// What the console knows. Whoever changes it calls changed.

export const state = {
  view: null, // the latest overview, while logged in
  heard: null, // when it came
  failure: null, // of the latest look
  ended: false, // the session was lost, and not given up
  peers: {}, // the other instances' consoles, by name
  filter: '', // on the names of queues
};

const changes = new EventTarget();
export const changed = () => changes.dispatchEvent(new Event('change'));
export const onChange = listener => changes.addEventListener('change', listener);
