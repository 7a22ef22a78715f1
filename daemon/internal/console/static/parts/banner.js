// Says when the page is out of date or its instance is not active, and leads to one that is.

import {h} from '../dom.js';
import {moment, sentence} from '../format.js';
import {samePageAt} from '../route.js';
import {state} from '../state.js';

export function continueOn(name, url) {
  const href = samePageAt(url);
  return href && h('a', {'class': 'button primary', href, 'data-first': true}, `Continue on ${name}`);
}

function notice(view) {
  const here = view.instance || view.queueManager;
  if (state.failure) {
    return ['bad', `${here} has not answered since ${moment(state.heard)}.`, 'This page shows how things stood then, and keeps trying.',
      Object.entries(state.peers).filter(([name]) => name !== here).map(([name, url]) => continueOn(name, url))];
  }
  if (!view.work && view.active && view.active !== view.instance) {
    return ['info', `${view.active} is the active instance now.`, `${here} is a replica, and shows only the group.`,
      continueOn(view.active, state.peers[view.active])];
  }
  if (!view.work) return ['bad', 'No instance is active.', view.waiting && `${sentence(view.waiting)}.`];
  if (view.health === 'held') return ['warn', `${view.queueManager} is held.`, `${sentence(view.meaning)}.`];
  if (view.log.diskFull) return ['warn', `The disk of ${here} is full.`, 'Persistent puts are refused until there is room.'];
  return [];
}

export function banner(view) {
  const [tone, headline, detail, links] = notice(view);
  return h('div', {id: 'banner', role: 'alert'}, tone && h('div', {class: `banner ${tone}`}, h('p', {}, h('b', {}, headline), ' ', detail), links));
}
