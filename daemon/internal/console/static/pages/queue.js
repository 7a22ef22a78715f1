// One queue: its charts, who has it open, a test put, and its messages.

import {h} from '../dom.js';
import {count} from '../format.js';
import * as history from '../history.js';
import {browser} from '../parts/browser.js';
import {trafficCharts} from '../parts/chart.js';
import {handles} from '../parts/handles.js';
import {putForm} from '../parts/put.js';
import {concerns, fullness, inhibitions, leadsTo} from '../parts/queuetable.js';
import {empty, meter, tile} from '../parts/widgets.js';

const tiles = q => h('div', {class: 'tiles'},
  tile('Depth', [count(q.depth), ' ', h('small', {}, `of ${count(q.maxDepth)}`)]), tile('Full', meter(fullness(q))),
  tile('Uncommitted', count(q.uncommitted)), tile('Writers', count(q.writers)), tile('Readers', count(q.readers)));

// A queue that is not shown may still be a cluster's, or one that the user may use but not display.
function description({local, other}) {
  if (other) return [other.type === 'QALIAS' ? 'An alias of ' : 'A remote queue for ', leadsTo(other), '. ', h('bdi', {}, other.description)];
  return local ? h('bdi', {}, local.description) : 'This is no queue that you may display.';
}

export function queuePage({work, queue}, name) {
  const heading = h('h1', {}, h('a', {href: '#/queues'}, 'Queues'), ' / ', h('bdi', {}, name));
  if (queue?.name !== name) return [h('div', {class: 'title'}, heading), empty('Reading…')];
  const {local, other} = queue;
  return [
    h('div', {class: 'title'}, heading, h('span', {class: 'pills'}, local && [concerns(local), inhibitions(local)]), h('span', {class: 'note'}, description(queue))),
    local && tiles(local),
    local && trafficCharts(history.of(name)),
    local && handles(name),
    putForm(queue),
    other?.type !== 'QREMOTE' && !other?.topic && browser(work, local ?? {name}, 'The queue has no message to browse.'),
  ];
}
