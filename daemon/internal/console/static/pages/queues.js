// The list of local queues.

import {h} from '../dom.js';
import {columns} from '../parts/queuetable.js';
import {table} from '../parts/table.js';
import {card, cutShort, empty} from '../parts/widgets.js';
import {look} from '../poll.js';
import {state} from '../state.js';

const order = {by: 'Queue', descending: false}, typingPause = 120;
let typing;

function narrow(event) {
  state.filter = event.target.value.trim();
  clearTimeout(typing);
  typing = setTimeout(look, typingPause);
}

async function openFirst(event) {
  event.preventDefault();
  clearTimeout(typing);
  await look();
  document.querySelector('main .row')?.click();
}

export function queuesPage({work, administrator}) {
  const {described, trend, depth, full, puts, gets, writers, readers} = columns;
  const nothing = state.filter ? 'No queue has that in its name.' : administrator ? 'No local queue is defined yet.' : 'You have DSP authority on no local queue.';
  return [
    h('div', {class: 'title'}, h('h1', {}, 'Queues'),
      h('form', {role: 'search', onsubmit: openFirst}, h('input', {
        'id': 'filter', 'type': 'search', 'value': state.filter, 'maxlength': 48, 'autocomplete': 'off',
        'placeholder': 'Find a queue  ( / )', 'aria-label': 'Find a queue', 'oninput': narrow,
      }))),
    card('Local queues', h('span', {class: 'note'}, !state.filter && 'Empty SYSTEM queues show when you search for them.'),
      work.queues.items.length ? table([described, trend, depth, full, puts, gets, writers, readers], work.queues.items, order) : empty(nothing),
      cutShort(work.queues, 'These are the fullest and busiest: search for the others.')),
  ];
}
