// Draws the page that the address names whenever anything changes.

import {h, update} from './dom.js';
import {onKey} from './keys.js';
import {channelsPage} from './pages/channels.js';
import {clusterPage} from './pages/cluster.js';
import {deadLettersPage} from './pages/deadletters.js';
import {entrance} from './pages/login.js';
import {overviewPage} from './pages/overview.js';
import {queuePage} from './pages/queue.js';
import {queuesPage} from './pages/queues.js';
import {banner} from './parts/banner.js';
import {forgetMessages} from './parts/browser.js';
import {masthead} from './parts/masthead.js';
import {forgetPut} from './parts/put.js';
import {empty} from './parts/widgets.js';
import {look} from './poll.js';
import {route} from './route.js';
import {onChange, state} from './state.js';

const pages = [
  {path: '', title: 'Overview', draw: overviewPage, onReplica: true},
  {path: 'queues', title: 'Queues', draw: (view, name) => name ? queuePage(view, name) : queuesPage(view)},
  {path: 'dead-letters', title: 'Dead letters', draw: deadLettersPage, alarm: work => work.deadLetters},
  {path: 'channels', title: 'Channels', draw: channelsPage, alarm: work => work.channels.items.filter(c => c.state === 'RETRYING').length},
  {path: 'cluster', title: 'Cluster', draw: clusterPage},
];

function inside(view) {
  const {page: path, name} = route(), page = pages.find(p => p.path === path) ?? pages[0];
  document.title = `${name || page.title} · ${view.queueManager} · Troika`;
  return [
    masthead(view, pages, page),
    banner(view),
    h('main', {'data-key': `${page.path}/${name}`, 'class': state.failure && 'stale', 'tabindex': -1},
      view.work || page.onReplica ? page.draw(view, name) : empty('Only the active instance shows this page.')),
  ];
}

function forgetPage() {
  forgetMessages();
  forgetPut();
}

function draw() {
  const app = document.getElementById('app'), key = state.view ? 'inside' : 'outside';
  if (!state.view) {
    document.title = 'Troika';
    forgetPage();
  }
  update(app, h('div', {'id': 'app', 'data-key': key}, state.view ? inside(state.view) : entrance()));
  if (document.activeElement === document.body) document.querySelector('[data-first]')?.focus();
}

onChange(draw);
addEventListener('keydown', onKey);
addEventListener('hashchange', () => {
  forgetPage();
  draw();
  document.querySelector('main')?.focus({preventScroll: true});
  scrollTo(0, 0);
  look();
});
look();
