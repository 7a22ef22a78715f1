// The columns that lists of queues have.

import {h} from '../dom.js';
import {count, rate} from '../format.js';
import * as history from '../history.js';
import {queueLink} from '../route.js';
import {sparkline} from './chart.js';
import {meter, pill} from './widgets.js';

export const fullness = q => q.depth / Math.max(q.maxDepth, 1);

export const inhibitions = q => [q.putInhibited && pill('warn', 'put inhibited'), q.getInhibited && pill('warn', 'get inhibited')];

const link = q => h('a', {class: 'row', id: `queue-${q.name}`, href: queueLink(q.name)}, q.name);
const numbers = (title, key, format = count) => ({title, numeric: true, key: q => key(q) ?? 0, cell: q => format(key(q))});
const latest = q => history.of(q.name).at(-1);

export const columns = {
  name: {title: 'Queue', cell: link},
  described: {title: 'Queue', key: q => q.name, cell: q => [link(q), inhibitions(q), h('small', {}, q.description)]},
  trend: {title: 'Trend', cell: q => sparkline(history.of(q.name))},
  depth: numbers('Depth', q => q.depth),
  full: {title: 'Full', numeric: true, key: fullness, cell: q => meter(fullness(q))},
  puts: numbers('Put/s', q => latest(q)?.putRate, rate),
  gets: numbers('Got/s', q => latest(q)?.getRate, rate),
  writers: numbers('Writers', q => q.writers),
  readers: numbers('Readers', q => q.readers),
};
