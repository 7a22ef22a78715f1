// The channels, with those in trouble first.

import {h} from '../dom.js';
import {count} from '../format.js';
import {table} from '../parts/table.js';
import {card, channelState, cutShort, empty} from '../parts/widgets.js';

const types = {SDR: 'sender', SVR: 'server', RCVR: 'receiver', RQSTR: 'requester', CLUSSDR: 'cluster sender', CLUSRCVR: 'cluster receiver', SVRCONN: 'server connection', CLNTCONN: 'client connection'};
const forApplications = c => ['SVRCONN', 'CLNTCONN', 'AMQP'].includes(c.type);

const common = [
  {title: 'Channel', cell: c => h('b', {}, c.name)},
  {title: 'Type', cell: c => h('span', {class: 'tight'}, types[c.type] ?? c.type)},
  {title: 'State', cell: c => [channelState(c.state), h('small', {}, c.why)]},
];

const section = (title, channels, columns) => card(title, null, channels.length ? table([...common, ...columns], channels) : empty('There is none to show you.'));

export const channelsPage = ({work: {channels}}) => [
  h('div', {class: 'title'}, h('h1', {}, 'Channels')),
  section('Between queue managers', channels.items.filter(c => !forApplications(c)), [
    {title: 'Partner', cell: c => [c.partner, h('small', {}, c.address)]},
    {title: 'Messages', numeric: true, cell: c => count(c.messages)},
  ]),
  section('For applications', channels.items.filter(forApplications), [
    {title: 'Connections', numeric: true, cell: c => count(c.connections)},
    {title: 'Calls or messages', numeric: true, cell: c => count(c.messages)},
  ]),
  cutShort(channels, 'DISPLAY CHSTATUS(*) has them all.'),
];
