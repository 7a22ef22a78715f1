// Retrying and moving a dead letter.

import * as api from '../api.js';
import {h} from '../dom.js';
import {perform} from '../requests.js';
import {changed} from '../state.js';
import {dialog} from './dialog.js';
import {facts} from './widgets.js';

let busy = false;

async function send(queue, message, destination, how) {
  busy = true;
  await perform({verb: 'moved', where: `from ${queue} to ${destination}`, persistent: message.persistent},
    ticket => api.move({ticket, queue, message: message.reference, ...how}));
  busy = false;
  changed();
}

const summary = message => facts([['Message id', h('code', {}, message.id)], ['Reason', message.dead?.words], ['Destination', message.destination]]);

async function retry(queue, message) {
  const effect = h('p', {}, `It leaves ${queue} and is put on its destination, without its dead-letter header. If that put fails, it stays where it is.`);
  if (await dialog('Retry this dead letter?', [summary(message), effect], 'Retry')) send(queue, message, message.destination, {});
}

async function move(queue, message) {
  const fields = await dialog('Move this message?', [
    summary(message),
    h('label', {}, 'To queue', h('input', {name: 'to', required: true, pattern: '\\s*\\S+\\s*', maxlength: 48, autocomplete: 'off', autocapitalize: 'none', autofocus: true})),
    message.deadLetter && h('label', {class: 'check'}, h('input', {name: 'keep', type: 'checkbox'}), 'Keep its dead-letter header, which most applications cannot read'),
    h('p', {}, `It leaves ${queue} and is put on that queue. If that put fails, it stays where it is.`),
  ], 'Move');
  const to = fields?.to.value.trim();
  if (to) send(queue, message, to, {to, keepHeader: fields.keep?.checked});
}

export const moveButtons = (queue, message) => h('div', {class: 'actions'},
  message.deadLetter && h('button', {class: 'retry', disabled: busy, onclick: () => retry(queue, message)}, 'Retry…'),
  h('button', {class: 'move', disabled: busy, onclick: () => move(queue, message)}, 'Move…'));
