// Who has a queue open. It is read only when asked for, since each look is audited.

import * as api from '../api.js';
import {h} from '../dom.js';
import {moment, plural} from '../format.js';
import {changed} from '../state.js';
import {dialog} from './dialog.js';
import {table} from './table.js';
import {card, cutShort, empty, problem} from './widgets.js';

let shown = null, latest = 0;

export function forgetHandles() {
  shown = null;
  latest++;
}

async function show(queue) {
  const effect = h('p', {}, 'This lists the applications, with their users and addresses. The audit log records that you looked.');
  if (!shown && !await dialog(`Show who has ${queue} open?`, effect, 'Show')) return;
  const mine = ++latest, outcome = await api.handles(queue).then(list => ({list}), failure => ({failure}));
  if (mine !== latest) return;
  shown = {time: new Date(), ...outcome};
  changed();
}

const columns = queue => [
  {title: 'Application', cell: a => [h('b', {}, a.application), h('small', {}, a.user)]},
  {title: 'From', cell: a => a.channel ? [a.address, h('small', {}, a.channel)] : ['this host', h('small', {}, a.processId > 0 && `process ${a.processId}`)]},
  {title: 'Open to', cell: a => [a.uses.join(', '), h('small', {}, [
    a.openedAs !== queue && `as ${a.openedAs}`, a.waiting && 'waiting for a message',
    a.uncommitted > 0 && `${plural(a.uncommitted, 'message')} in its unit of work`,
  ].filter(Boolean).join('; '))]},
];

function content(queue) {
  const {list, failure} = shown;
  if (failure) return problem(failure);
  return [
    list.items.length ? table(columns(queue), list.items) : empty('No application has it open.'),
    cutShort(list, 'DISPLAY QSTATUS TYPE(HANDLE) has them all.'),
    h('p', {class: 'note'}, 'The queue manager’s own readers and writers, such as sender channels, are counted above but not listed.'),
  ];
}

export const handles = queue => h('div', {id: 'handles'}, card('Who has it open',
  h('div', {class: 'actions'}, h('span', {class: 'note'}, shown && `As of ${moment(shown.time)}`),
    h('button', {id: 'who', onclick: () => show(queue)}, shown ? 'Look again' : 'Show…')),
  shown && content(queue)));
