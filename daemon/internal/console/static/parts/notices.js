// What has happened, and what became of the user's actions. A notice stays until it is dismissed, or
// replaced by one of the same key.

import {h} from '../dom.js';
import {changed, onForget} from '../state.js';

const shown = new Map();

onForget(() => shown.clear());

// A notice has a tone and a headline, and may have a detail, a message's id, and a link with text and href.
export function notify(key, notice) {
  shown.set(key, notice);
  changed();
}

export function withdraw(key) {
  shown.delete(key);
  changed();
}

const row = ([key, {tone, headline, detail, id, link}]) => h('div', {'class': `banner ${tone}`, 'data-key': key},
  h('p', {}, h('b', {}, headline), ' ', detail, id && ['Its id is ', h('code', {}, id), '.']),
  link && h('a', {class: 'button', href: link.href}, link.text),
  h('button', {onclick: () => withdraw(key)}, 'Dismiss'));

export const notices = () => h('div', {id: 'notices', role: 'status'}, [...shown].reverse().map(row));
