// The form for a test message.

import * as api from '../api.js';
import {h} from '../dom.js';
import {perform} from '../requests.js';
import {changed} from '../state.js';
import {dialog} from './dialog.js';
import {card} from './widgets.js';

let busy = false;

async function send(event, queue) {
  event.preventDefault();
  const {body, persistence} = event.target.elements, text = body.value, persistent = persistence.value === 'persistent';
  if (busy) return;
  if (!text.trim() && !await dialog('Put an empty message?', h('p', {}, `Any application that reads ${queue} will get a message with no text.`), 'Put')) return;
  busy = true;
  const done = await perform({verb: 'put', where: `on ${queue}`, queue, persistent}, ticket => api.put({ticket, queue, text, persistent}));
  if (done && body.value === text) body.value = '';
  busy = false;
  changed();
}

const form = queue => h('form', {class: 'put', onsubmit: event => send(event, queue)},
  h('textarea', {'id': 'body', 'rows': 1, 'aria-label': 'Text of the message', 'placeholder': 'Any application that reads this queue will get it.', 'spellcheck': 'false'}),
  h('select', {'id': 'persistence', 'aria-label': 'Persistence'},
    h('option', {value: 'persistent'}, 'Persistent'), h('option', {value: 'nonPersistent'}, 'Not persistent')),
  h('button', {id: 'put', class: 'primary'}, busy ? 'Putting…' : 'Put'));

export const putForm = ({name, local, mayPut}) => mayPut && card(['Put a test message on ', h('bdi', {}, name)], null,
  local?.putInhibited ? h('p', {class: 'note'}, 'Nothing can be put while the queue has PUT(DISABLED).') : form(name));
