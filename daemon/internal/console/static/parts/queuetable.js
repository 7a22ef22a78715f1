// The columns that lists of queues have.

import {h} from '../dom.js';
import {count, rate} from '../format.js';
import * as history from '../history.js';
import {queueLink} from '../route.js';
import {sparkline} from './chart.js';
import {meter, pill} from './widgets.js';

export const fullness = q => q.depth / Math.max(q.maxDepth, 1);

export const inhibitions = q => [q.putInhibited && pill('warn', 'put inhibited'), q.getInhibited && pill('warn', 'get inhibited')];

const tones = {full: 'bad', growing: 'warn'};

export const concerns = q => (q.attention ?? []).map(concern => pill(tones[concern.kind] ?? 'idle', concern.text));

// Where an alias or a remote queue leads.
export function leadsTo({type, target, targetQueueManager, topic}) {
  if (type === 'QREMOTE') return `${target || 'any queue'} on ${targetQueueManager}`;
  return topic ? `the topic ${target}` : h('a', {href: queueLink(target)}, target);
}

const link = q => h('a', {class: 'row', id: `queue-${q.name}`, href: queueLink(q.name)}, q.name);
const concerned = q => [link(q), ' ', h('span', {class: 'pills'}, concerns(q), inhibitions(q))];
const numbers = (title, key, format = count) => ({title, numeric: true, minor: true, key: q => key(q) ?? 0, cell: q => format(key(q))});
const latest = q => history.of(q.name).at(-1);

export const columns = {
  name: {title: 'Queue', cell: link},
  concerned: {title: 'Queue', cell: concerned},
  described: {title: 'Queue', key: q => q.name, cell: q => [concerned(q), h('small', {}, q.description)]},
  trend: {title: 'Trend', minor: true, cell: q => sparkline(history.of(q.name))},
  depth: {...numbers('Depth', q => q.depth), minor: false},
  full: {title: 'Full', numeric: true, minor: true, key: fullness, cell: q => meter(fullness(q))},
  puts: numbers('Put/s', q => latest(q)?.putRate, rate),
  gets: numbers('Got/s', q => latest(q)?.getRate, rate),
  writers: numbers('Writers', q => q.writers),
  readers: numbers('Readers', q => q.readers),
};
