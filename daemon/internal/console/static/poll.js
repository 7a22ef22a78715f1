// Keeps the state fresh while the tab is in view.

import * as api from './api.js';
import * as history from './history.js';
import {route} from './route.js';
import {changed, state} from './state.js';

const interval = 1000, loggedOutInterval = 5000, longestInterval = 10000, peersInterval = 10000;
const longestName = 48;
let timer, latest = 0, peersAsked = -Infinity;

function filter() {
  const {page, name} = route();
  const text = page === 'queues' ? name || state.filter : '';
  return text.replace(/[^ -~]/g, '?').slice(0, longestName);
}

async function learnPeers() {
  if (performance.now() - peersAsked < peersInterval) return;
  peersAsked = performance.now();
  Object.assign(state.peers, await api.peers().catch(() => ({}))); // the last known ones stand
  changed();
}

// Looks now, and then goes on looking. An answer that a later look has overtaken is dropped.
export async function look() {
  clearTimeout(timer);
  const mine = ++latest, began = performance.now(), asked = filter();
  const answer = await api.overview(asked).catch(failure => failure);
  if (mine !== latest) return;
  // One lost answer does not take the login away from somebody who is typing.
  if (state.failure?.status !== 401 || answer.status !== 0) state.failure = answer instanceof Error ? answer : null;
  if (!state.failure) {
    Object.assign(state, {view: {...answer, filter: asked}, heard: new Date(), ended: false});
    if (answer.work) history.record(answer.work);
    if (answer.instances.length) learnPeers();
  } else if (answer.status === 401 || answer.reasonCode === 2059) { // an instance that does not know the session
    Object.assign(state, {view: null, ended: state.ended || state.view !== null});
  }
  // A queue manager that is slow to answer is asked less often.
  const pause = answer.status === 401 ? loggedOutInterval : Math.max(interval, state.failure ? 0 : 4 * (performance.now() - began));
  timer = setTimeout(() => document.hidden || look(), Math.min(pause, longestInterval));
  changed();
}

document.addEventListener('visibilitychange', () => document.hidden || look());
