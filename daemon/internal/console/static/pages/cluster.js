// The clusters, as DISPLAY CLUSQMGR has them, and the applications, as DISPLAY APSTATUS does.

import {h} from '../dom.js';
import {count, plural} from '../format.js';
import {colours, map, mostMembers} from '../parts/map.js';
import {table} from '../parts/table.js';
import {card, channelState, cutShort, empty, noAuthority, pill} from '../parts/widgets.js';

const balanceStates = {YES: ['good', 'balanced'], NO: ['warn', 'not balanced'], UNKNOWN: ['warn', 'unknown'], NOTAPPLIC: ['idle', 'does not apply']};
const remarks = {HIGH: ' high', LOW: ' low'};

function pictures({members, applications}) {
  const clusters = [...new Set(members.items.map(m => m.cluster))].sort();
  return h('div', {class: 'stack'}, clusters.map(name => {
    const own = members.items.filter(m => m.cluster === name);
    const all = plural(own.length, 'member') + (own.length > mostMembers ? `, of which ${mostMembers} are drawn` : '');
    const note = members.more ? 'Not every member is drawn' : all; // a list that is cut short has no true count
    return card(name, h('span', {class: 'note'}, `${note}. A dot is one instance of ${applications.more ? 'a listed' : 'an'} application.`), map(own, applications.items));
  }));
}

const share = s => h('span', {class: `share ${remarks[s.state] ? 'warn' : ''}`}, `${s.queueManager} `, h('b', {}, s.state === 'UNKNOWN' ? '?' : count(s.count)), remarks[s.state]);

const applicationTable = ({items}) => table([
  {title: 'Application', cell: a => h('bdi', {class: `legend app-${Math.min(items.indexOf(a), colours)}`}, a.name)},
  {title: 'Balance', cell: a => pill(...balanceStates[a.balanced] ?? balanceStates.UNKNOWN)},
  {title: 'Where', cell: a => a.shares.map(share)},
  {title: 'Instances', numeric: true, cell: a => count(a.count)},
  {title: 'Movable', minor: true, numeric: true, cell: a => count(a.movable)},
], items);

const memberTable = ({items}) => table([
  {title: 'Queue manager', cell: m => [h('b', {}, m.queueManager), m.suspended && pill('warn', 'suspended')]},
  {title: 'Cluster', cell: m => m.cluster},
  {title: 'Repository', minor: true, cell: m => m.fullRepository ? 'full' : 'partial'},
  {title: 'Address', minor: true, cell: m => m.address},
  {title: 'Channel to it', cell: m => m.local ? h('span', {class: 'note'}, 'this one') : channelState(m.state)},
], items);

export const clusterPage = ({work, queueManager}) => [
  h('div', {class: 'title'}, h('h1', {}, 'Cluster')),
  work.limited ? noAuthority() : [
    work.members.items.length ? pictures(work) : empty(`${queueManager} is in no cluster.`),
    card('Applications', null, work.applications.items.length ? applicationTable(work.applications) : empty('No application is connected.'), cutShort(work.applications)),
    work.members.items.length > 0 && card('Members', null, memberTable(work.members), cutShort(work.members)),
  ],
];
