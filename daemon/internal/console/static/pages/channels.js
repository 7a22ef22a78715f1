// The channels, with those in trouble first, and their start and stop.

import * as api from '../api.js';
import {h} from '../dom.js';
import {count, moment} from '../format.js';
import {dialog} from '../parts/dialog.js';
import {notify, withdraw} from '../parts/notices.js';
import {searchForm} from '../parts/search.js';
import {table} from '../parts/table.js';
import {card, channelState, cutShort, empty, explanation} from '../parts/widgets.js';
import {look} from '../poll.js';
import {state} from '../state.js';

const types = {SDR: 'sender', SVR: 'server', RCVR: 'receiver', RQSTR: 'requester', CLUSSDR: 'cluster sender', CLUSRCVR: 'cluster receiver', SVRCONN: 'server connection', CLNTCONN: 'client connection'};
const forApplications = c => ['SVRCONN', 'CLNTCONN', 'AMQP'].includes(c.type);
const calls = c => ['SDR', 'SVR', 'RQSTR', 'CLUSSDR'].includes(c.type);

async function run(verb, name, parameters) {
  const {user, view} = state, key = `channel ${name}`, subject = `The ${verb} of ${name}`;
  withdraw(key);
  const failure = await api.command(view.queueManager, {command: verb, qualifier: 'channel', name, parameters}).then(() => null, failure => failure);
  if (state.user !== user) return;
  if (!failure) notify('done', {tone: 'good', headline: `${subject} was accepted at ${moment(new Date())}.`});
  else if (failure.inDoubt) notify(key, {tone: 'warn', headline: `${subject} has had no answer.`, detail: 'The active instance shows the state of the channel.'});
  else notify(key, {tone: 'bad', headline: `${subject} has failed.`, detail: explanation(failure)});
  look();
}

async function start(c) {
  const effect = calls(c) ? 'It calls its partner at once, and moves the messages that wait for it.' : 'It accepts connections again.';
  if (await dialog(`Start ${c.name}?`, h('p', {}, effect), 'Start')) run('start', c.name, {});
}

async function stop(c) {
  const effect = forApplications(c) ? 'Its applications are sent away, and none can connect through it' : 'Each instance of it finishes its batch, and no message crosses it';
  const fields = await dialog(`Stop ${c.name}?`, [
    h('p', {}, `${effect} until it is started again, even after a failover.`),
    c.type !== 'AMQP' && h('label', {class: 'check'}, h('input', {name: 'force', type: 'checkbox'}), 'Do not wait for work in progress'),
  ], 'Stop');
  if (fields) run('stop', c.name, fields.force?.checked ? {mode: 'force'} : {});
}

function buttons(c) {
  const button = (verb, action) => h('button', {'data-key': `${verb} ${c.name}`, 'aria-label': `${verb} ${c.name}`, 'onclick': () => action(c)}, `${verb}…`);
  return h('div', {class: 'actions'},
    (c.state === 'STOPPED' || calls(c) && ['INACTIVE', 'RETRYING'].includes(c.state)) && button('Start', start),
    c.state !== 'STOPPED' && button('Stop', stop));
}

const common = [
  {title: 'Channel', cell: c => h('b', {}, c.name)},
  {title: 'Type', minor: true, cell: c => h('span', {class: 'tight'}, types[c.type] ?? c.type)},
  {title: 'State', cell: c => [channelState(c.state), h('small', {}, c.why)]},
];

export function channelsPage({work: {channels}, controllable = [], search}) {
  const control = controllable.length ? [{title: 'Control', numeric: true, cell: c => controllable.includes(c.name) && buttons(c)}] : [];
  const nothing = channels.more ? 'None is among those listed.' : search ? 'None has such a name.' : 'There is none to show you.';
  const section = (title, rows, columns) => card(title, null, rows.length ? table([...common, ...columns, ...control], rows) : empty(nothing));
  return [
    h('div', {class: 'title'}, h('h1', {}, 'Channels'), searchForm('channel', 'Find a channel')),
    cutShort(channels, 'Search for them.'),
    section('Between queue managers', channels.items.filter(c => !forApplications(c)), [
      {title: 'Partner', minor: true, cell: c => [c.partner, h('small', {}, c.address)]},
      {title: 'Messages', minor: true, numeric: true, cell: c => count(c.messages)},
    ]),
    section('For applications', channels.items.filter(forApplications), [
      {title: 'Connections', minor: true, numeric: true, cell: c => count(c.connections)},
      {title: 'Calls or messages', minor: true, numeric: true, cell: c => count(c.messages)},
    ]),
  ];
}
