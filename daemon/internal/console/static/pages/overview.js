// The first page: the instances, the traffic, and what needs attention.

import {h} from '../dom.js';
import {bytes, count} from '../format.js';
import * as history from '../history.js';
import {trafficCharts} from '../parts/chart.js';
import {elections, instances} from '../parts/instances.js';
import {columns} from '../parts/queuetable.js';
import {table} from '../parts/table.js';
import {card, cutShort, empty, tile} from '../parts/widgets.js';

function deadLetters({deadLetterQueue, deadLetters, deadLettersUnknown}) {
  if (!deadLetterQueue) return tile('Dead letters', 'no DEADQ', 'idle');
  return deadLettersUnknown ? tile('Dead letters', 'unknown', 'idle') : tile('Dead letters', count(deadLetters), deadLetters ? 'warn' : '');
}

function tiles({work, log, administrator}) {
  const {all = 0, running = 0, inTrouble = 0} = work.channelCounts ?? {};
  return h('div', {class: 'tiles'},
    tile(administrator ? 'Messages' : 'Messages on your queues', count(work.total.depth)),
    !work.limited && deadLetters(work),
    !work.limited && tile('Connections', count(work.connections)),
    tile(administrator ? 'Channels running' : 'Your channels running', `${count(running)} of ${count(all)}`, inTrouble ? 'warn' : ''),
    tile('Log on disk', bytes(log.diskBytes), log.diskFull ? 'bad' : ''));
}

const queues = ({attention}) => h('div', {id: 'attention', class: 'stack'}, card('Queues that need attention', h('a', {href: '#/queues'}, 'All queues'),
  attention.items.length ? table([columns.concerned, columns.depth], attention.items) : empty('None is nearly full or growing, and no message is left waiting.'),
  cutShort(attention)));

export const overviewPage = view => [
  h('h1', {class: 'unseen'}, 'Overview'),
  instances(view),
  view.work && tiles(view),
  h('div', {class: 'pair'}, view.work && queues(view), view.instances.length > 0 && elections(view)),
  view.work && trafficCharts(history.of()),
];
