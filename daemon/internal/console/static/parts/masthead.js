// The bar at the top: the queue manager, its health, the pages and the user.

import * as api from '../api.js';
import {h} from '../dom.js';
import {compact, sentence} from '../format.js';
import {showKeys} from '../keys.js';
import {look} from '../poll.js';
import {changed, forgetUser, state} from '../state.js';
import {dialog} from './dialog.js';
import {pill, problem} from './widgets.js';

async function logOut() {
  try {
    await api.logOut();
  } catch (failure) {
    if (failure.status !== 401) return dialog('You are still logged in', problem(failure));
  }
  Object.assign(state, {view: null, failure: null});
  forgetUser();
  changed();
  look();
}

function health(view) {
  if (state.failure) return pill('bad', 'no answer');
  return pill({healthy: 'good', degraded: 'warn', held: 'warn'}[view.health] ?? 'bad', view.health, sentence(view.meaning));
}

export function masthead(view, pages, current) {
  const tab = page => {
    const alarm = view.work && page.alarm?.(view.work);
    return h('a', {'href': `#/${page.path}`, 'aria-current': page === current && 'page'}, page.title, alarm > 0 && h('span', {class: 'badge'}, compact(alarm)));
  };
  return h('header', {class: 'masthead'},
    h('img', {src: 'icon.svg', alt: 'Troika', width: 26, height: 26}),
    h('strong', {}, view.queueManager),
    h('span', {id: 'health', role: 'status'}, health(view)),
    h('nav', {'aria-label': 'Pages'}, pages.map(tab)),
    h('span', {class: 'who'}, view.user, view.instance && ` on ${view.instance}`),
    h('button', {id: 'keys', onclick: showKeys}, 'Keys'),
    h('button', {id: 'logout', onclick: logOut}, 'Log out'));
}
