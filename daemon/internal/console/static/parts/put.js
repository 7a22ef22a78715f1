// The form for a test message.

import * as api from '../api.js';
import {h} from '../dom.js';
import {moment} from '../format.js';
import {look} from '../poll.js';
import {changed} from '../state.js';
import {browse} from './browser.js';
import {card, problem} from './widgets.js';

let attempt = null;

export function forgetPut() { attempt = null; }

// A put is never repeated by the page: after a lost answer that could make two messages.
async function send(event, qmgr, queue) {
  event.preventDefault();
  if (attempt?.busy) return;
  const mine = attempt = {busy: true}, {body, persistence} = event.target.elements;
  changed();
  mine.failure = await api.put(qmgr, queue, body.value, persistence.value).then(() => null, failure => failure);
  Object.assign(mine, {busy: false, time: new Date()});
  if (mine === attempt && !mine.failure) browse(queue);
  changed();
  look();
}

function outcome() {
  if (!attempt) return null;
  if (attempt.busy) return 'Putting…';
  if (attempt.failure?.inDoubt) return problem({message: 'It is not known whether the message was put.', action: 'Browse the queue on the active instance before you put it again.'});
  return attempt.failure ? problem(attempt.failure) : `The message was put at ${moment(attempt.time)}.`;
}

export const putForm = (qmgr, queue) => card('Put a test message', null,
  h('form', {class: 'put', onsubmit: event => send(event, qmgr, queue)},
    h('textarea', {'id': 'body', 'rows': 1, 'aria-label': 'Text of the message', 'placeholder': 'Any application that reads this queue will get it.', 'spellcheck': 'false'}),
    h('select', {'id': 'persistence', 'aria-label': 'Persistence'},
      h('option', {value: 'persistent'}, 'Persistent'), h('option', {value: 'nonPersistent'}, 'Not persistent')),
    h('button', {id: 'put', class: 'primary'}, 'Put'),
    h('div', {id: 'outcome', class: 'note', role: 'status'}, outcome())));
