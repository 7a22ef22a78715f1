// What the console knows. Whoever changes it calls changed.

export const state = {
  view: null, // the latest overview, while logged in
  heard: null, // when it came
  failure: null, // of the latest look
  user: sessionStorage.getItem('user'), // whom the pages' memories and the address belong to
  ended: null, // the instance that knew the session and when it started, if the session was lost and not given up
  here: null, // what the instance tells a visitor without a session
  peers: {}, // the other instances' consoles, by name
  successor: null, // the one of them that says it is active, while this one does not answer
};

const events = new EventTarget();
export const changed = () => events.dispatchEvent(new Event('change'));
export const onChange = listener => events.addEventListener('change', listener);

// A module that remembers anything of a user's clears it here, so that the next user does not see it.
export const onForget = listener => events.addEventListener('forget', listener);

export function rememberUser(name) {
  state.user = name;
  sessionStorage.setItem('user', name);
}

export function forgetUser() {
  state.user = null;
  sessionStorage.removeItem('user');
  events.dispatchEvent(new Event('forget'));
}
