// Says when the page is out of date or its instance is not active, and leads to one that is.

import {h} from '../dom.js';
import {moment, sentence} from '../format.js';
import {handOver} from '../requests.js';
import {samePageAt} from '../route.js';
import {state} from '../state.js';

export function continueOn(name, url) {
  const href = samePageAt(url, handOver());
  return href && h('a', {'class': 'button primary', href, 'data-first': true}, `Continue on ${name}`);
}

export const becameActive = ({to, time, why}) => `${to} became the active instance at ${moment(time)}, because ${why}.`;

// What there is to say and to offer while an instance does not answer. The browser may be unable to ask
// the others, as when it does not trust their certificates, so they have plain links until one is active.
export function elsewhere(here) {
  const {successor, peers} = state, others = Object.keys(peers).filter(name => name !== here);
  if (successor) return [`${successor} is the active instance now.`, continueOn(successor, peers[successor])];
  const links = others.map((name, n) => [n > 0 && ' or ', h('a', {href: samePageAt(peers[name], handOver())}, name)]);
  return [others.length > 0 && ['No other instance has said that it is active, but you can try ', links, '.']];
}

function notice(view) {
  const here = view.instance || view.queueManager, [election] = view.elections;
  if (state.failure) {
    const [others, button] = elsewhere(here);
    return ['bad', `${here} has not answered since ${moment(state.heard)}.`, ['This page shows how things stood then, and keeps trying. ', others], button];
  }
  if (!view.work && view.active && view.active !== view.instance) {
    return ['info', election?.to === view.active ? becameActive(election) : `${view.active} is the active instance now.`,
      `${here} is a replica, and shows only the group.`, continueOn(view.active, state.peers[view.active])];
  }
  if (!view.work) return ['bad', 'No instance is active.', view.waiting && `${sentence(view.waiting)}.`];
  if (view.health === 'held') return ['warn', `${view.queueManager} is held.`, `${sentence(view.meaning)}.`];
  if (view.log.diskFull) return ['warn', `The disk of ${here} is full.`, 'Persistent puts are refused until there is room.'];
  return [];
}

export function banner(view) {
  const [tone, headline, detail, button] = notice(view);
  return h('div', {id: 'banner', role: 'alert'}, tone && h('div', {class: `banner ${tone}`}, h('p', {}, h('b', {}, headline), ' ', detail), button));
}
