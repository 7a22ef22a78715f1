// One queue: its charts, a test put, and its messages.

import {h} from '../dom.js';
import {count} from '../format.js';
import * as history from '../history.js';
import {browser} from '../parts/browser.js';
import {trafficCharts} from '../parts/chart.js';
import {putForm} from '../parts/put.js';
import {fullness, inhibitions} from '../parts/queuetable.js';
import {meter, tile} from '../parts/widgets.js';

const tiles = q => h('div', {class: 'tiles'},
  tile('Depth', `${count(q.depth)} of ${count(q.maxDepth)}`), tile('Full', meter(fullness(q))),
  tile('Uncommitted', count(q.uncommitted)), tile('Writers', count(q.writers)), tile('Readers', count(q.readers)));

// A queue that is not listed may still be an alias, or one that the user may use but not display.
export function queuePage(view, name) {
  const q = view.work.queues.items.find(item => item.name === name);
  return [
    h('div', {class: 'title'},
      h('h1', {}, h('a', {href: '#/queues'}, 'Queues'), ' / ', h('bdi', {}, name)),
      h('span', {}, q && inhibitions(q)),
      h('bdi', {class: 'note'}, q ? q.description : view.filter === name && 'This is no local queue that you may display.')),
    q && tiles(q),
    q && trafficCharts(history.of(name)),
    putForm(view.queueManager, name),
    browser(name, 'The queue has no message to browse.'),
  ];
}
