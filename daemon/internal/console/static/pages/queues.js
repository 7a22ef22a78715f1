// The list of local queues, and of the aliases and remote queues that a search finds.

import {h} from '../dom.js';
import {columns, leadsTo} from '../parts/queuetable.js';
import {searchForm} from '../parts/search.js';
import {table} from '../parts/table.js';
import {card, cutShort, empty} from '../parts/widgets.js';
import {route} from '../route.js';
import {onForget, state} from '../state.js';

const byName = {by: 'Queue', descending: false}, order = {...byName};

onForget(() => Object.assign(order, byName));

// Opens the queue that has the very name, or the only one found. Among several, the user chooses.
function openFound() {
  const {search = ''} = route().query, rows = [...document.querySelectorAll('main .row')];
  if (state.view?.search !== search) return;
  const candidates = [
    rows.filter(row => row.textContent === search), rows.filter(row => row.textContent.toUpperCase() === search.toUpperCase()), rows,
  ].find(some => some.length) ?? [];
  candidates[0]?.focus();
  if (candidates.length === 1) candidates[0].click();
}

const others = list => card('Aliases and remote queues', null,
  table([{...columns.name, cell: q => [columns.name.cell(q), h('small', {}, q.description)]}, {title: 'Leads to', cell: leadsTo}], list.items),
  cutShort(list, 'Narrow the search.'));

export function queuesPage({work, administrator, search}) {
  const {described, trend, depth, full, puts, gets, writers, readers} = columns;
  const nothing = search ? 'No local queue has such a name.' : administrator ? 'No local queue is defined yet.' : 'You have DSP authority on no local queue.';
  return [
    h('div', {class: 'title'}, h('h1', {}, 'Queues'), searchForm('filter', 'Find a queue: a name, a part, or SHIP.*', openFound)),
    card('Local queues', h('span', {class: 'note'}, !search && 'A search also finds aliases, remote queues and empty SYSTEM queues.'),
      work.queues.items.length ? table([described, trend, depth, full, puts, gets, writers, readers], work.queues.items, order) : empty(nothing),
      cutShort(work.queues, 'These need the most attention, or are the busiest: search for the others.')),
    work.otherQueues.items.length > 0 && others(work.otherQueues),
  ];
}
