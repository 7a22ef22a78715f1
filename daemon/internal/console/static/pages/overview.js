// The first page: the instances, the traffic, and what needs attention.

import {h} from '../dom.js';
import {bytes, count} from '../format.js';
import * as history from '../history.js';
import {trafficCharts} from '../parts/chart.js';
import {elections, instances} from '../parts/instances.js';
import {columns} from '../parts/queuetable.js';
import {table} from '../parts/table.js';
import {card, empty, tile} from '../parts/widgets.js';

const fullest = 5;

function tiles({work, log}) {
  const running = work.channels.items.filter(c => c.state === 'RUNNING').length;
  return h('div', {class: 'tiles'},
    tile('Messages', count(work.total.depth)),
    !work.limited && tile('Dead letters', count(work.deadLetters), work.deadLetters ? 'warn' : ''),
    !work.limited && tile('Connections', count(work.connections)),
    tile('Channels running', `${count(running)} of ${count(work.channels.items.length)}`),
    tile('Log on disk', bytes(log.diskBytes), log.diskFull ? 'bad' : ''));
}

const queues = work => card('Fullest queues', h('a', {href: '#/queues'}, 'All queues'),
  work.queues.items.length ? table([columns.name, columns.depth, columns.full], work.queues.items.slice(0, fullest)) : empty('There is no queue to show you.'));

export const overviewPage = view => [
  h('h1', {class: 'unseen'}, 'Overview'),
  instances(view),
  view.work && tiles(view),
  view.work && trafficCharts(history.of()),
  h('div', {class: 'pair'}, view.work && queues(view.work), view.instances.length > 0 && elections(view)),
];
