// A page of a queue's messages. It is read when asked for, so that it holds still while it is studied.

import * as api from '../api.js';
import {h} from '../dom.js';
import {count, moment} from '../format.js';
import {changed} from '../state.js';
import {messageRow} from './message.js';
import {card, empty, problem} from './widgets.js';

let shown = null, latest = 0;

export function forgetMessages() {
  shown = null;
  latest++;
}

export async function browse(queue, skip = shown?.skip ?? 0) {
  const mine = ++latest;
  shown = shown?.queue === queue ? shown : {queue, skip};
  const outcome = await api.browse(queue, skip).then(page => ({page}), failure => ({failure}));
  if (mine !== latest) return;
  shown = {queue, skip, time: new Date(), ...outcome};
  changed();
}

function list({skip, page, failure}, nothing) {
  if (failure) return problem(failure);
  if (!page) return empty('Reading…');
  if (!page.messages.length) return empty(skip ? 'There are no more messages.' : nothing);
  return h('div', {}, page.messages.map((message, n) => messageRow(message, skip + n + 1)));
}

export function browser(queue, nothing) {
  if (shown?.queue !== queue) browse(queue, 0);
  const {skip, page, time} = shown, last = page?.more && skip + page.pageLength > page.maxSkip;
  const range = page?.messages.length ? `${count(skip + 1)} to ${count(skip + page.messages.length)}, ` : '';
  return card('Messages',
    h('div', {class: 'actions'},
      h('span', {class: 'note'}, page && `${range}as of ${moment(time)}`),
      h('button', {id: 'previous', disabled: !skip, onclick: () => browse(queue, page ? skip - page.pageLength : 0)}, 'Previous'),
      h('button', {id: 'next', disabled: !page?.more || last, onclick: () => browse(queue, skip + page.pageLength)}, 'Next'),
      h('button', {id: 'reload', onclick: () => browse(queue)}, 'Browse again')),
    list(shown, nothing),
    last && h('p', {class: 'note'}, 'The console reads no deeper. amqsbcg and dmpmqmsg do.'));
}
