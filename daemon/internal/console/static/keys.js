// The shortcuts. Everything is also within reach of Tab and Enter.

import {h} from './dom.js';
import {dialog} from './parts/dialog.js';
import {route} from './route.js';

const explained = [
  ['1 – 5', 'Go to a page'], ['j, k', 'Next and previous row'], ['Enter', 'Open the row'], ['/', 'Find a queue'],
  ['p', 'Write a test message'], ['r', 'Browse again'], ['Esc', 'Leave a field, or close a dialog'], ['?', 'Show this list'],
];

export const showKeys = () => dialog('Keys',
  h('dl', {class: 'facts'}, explained.map(([key, effect]) => [h('dt', {}, h('kbd', {}, key)), h('dd', {}, effect)])));

function step(by) {
  const rows = [...document.querySelectorAll('main .row')], at = rows.indexOf(document.activeElement);
  rows[Math.max(0, Math.min(rows.length - 1, at + by))]?.focus();
}

// What is typed next replaces the last search.
function find() {
  const select = () => {
    const field = document.getElementById('filter');
    field?.focus();
    field?.select();
  };
  const {page, name} = route();
  if (page === 'queues' && !name) return select();
  addEventListener('hashchange', select, {once: true});
  location.hash = '#/queues';
}

// A slash is a part of a name only in the middle of a search.
const startsSearch = ({key, target}) =>
  key === '/' && target.id === 'filter' && target.selectionEnd - target.selectionStart === target.value.length;

const actions = {
  'j': () => step(1), 'k': () => step(-1), '/': find, '?': showKeys,
  'p': () => document.getElementById('body')?.focus(), 'r': () => document.getElementById('reload')?.click(),
};

export function onKey(event) {
  const tabs = document.querySelectorAll('nav a');
  if (event.ctrlKey || event.metaKey || event.altKey || !tabs.length || document.querySelector('dialog[open]')) return;
  if (event.target.matches('input, textarea, select') && !startsSearch(event)) {
    if (event.key !== 'Escape') return;
    document.querySelector('main').focus({preventScroll: true});
  } else if (Object.hasOwn(actions, event.key)) actions[event.key]();
  else if (tabs[event.key - 1]) tabs[event.key - 1].click();
  else return;
  event.preventDefault();
}
