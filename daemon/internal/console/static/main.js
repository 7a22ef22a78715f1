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
import {forgetHandles} from './parts/handles.js';
import {masthead} from './parts/masthead.js';
import {notices} from './parts/notices.js';
import {empty} from './parts/widgets.js';
import {arrive, leave} from './places.js';
import {look} from './poll.js';
import {adopt} from './requests.js';
import {route} from './route.js';
import {onChange, onForget, state} from './state.js';

const pages = [
  {path: '', title: 'Overview', draw: overviewPage, onReplica: true},
  {path: 'queues', title: 'Queues', draw: (view, name) => name ? queuePage(view, name) : queuesPage(view)},
  {path: 'dead-letters', title: 'Dead letters', draw: deadLettersPage, alarm: work => work.deadLetters},
  {path: 'channels', title: 'Channels', draw: channelsPage, alarm: work => work.channelCounts?.inTrouble},
  {path: 'cluster', title: 'Cluster', draw: clusterPage},
];
let visit = 0; // each has new elements, so that nothing typed outlasts it

function inside(view) {
  const {page: path, name} = route(), page = pages.find(p => p.path === path) ?? pages[0];
  document.title = `${name || page.title} · ${view.queueManager} · Troika`;
  return [
    masthead(view, pages, page),
    h('div', {class: 'sticky'}, banner(view), notices()),
    h('main', {'data-key': visit, 'class': state.failure && 'stale', 'tabindex': -1},
      view.work || page.onReplica ? page.draw(view, name) : empty('Only the active instance shows this page.')),
  ];
}

function forgetPage() {
  forgetMessages();
  forgetHandles();
  visit++;
}

function draw() {
  const app = document.getElementById('app'), key = state.view ? 'inside' : 'outside';
  if (!state.view) {
    document.title = state.here ? `${state.here.queueManager} · Troika` : 'Troika';
    forgetPage();
  }
  update(app, h('div', {'id': 'app', 'data-key': key}, state.view ? inside(state.view) : [notices(), entrance()]));
  if (document.activeElement === document.body) document.querySelector('[data-first]')?.focus();
}

async function turnPage({oldURL, newURL}) {
  leave(oldURL);
  forgetPage();
  draw();
  arrive(newURL);
  const mine = visit, complete = state.view?.search === (route().query.search ?? '');
  await look();
  if (!complete && mine === visit && document.activeElement.matches('main, body')) arrive(newURL);
}

// The second click of a double click does nothing, whichever button it lands on.
function dropSecondClick(event) {
  if (event.detail < 2 || !event.target.closest('button:not(.repeats)')) return;
  event.preventDefault();
  event.stopPropagation();
}

onChange(draw);
onForget(() => {
  forgetPage();
  history.replaceState(null, '', location.pathname);
});
addEventListener('keydown', onKey);
addEventListener('click', dropSecondClick, {capture: true});
addEventListener('hashchange', turnPage);
adopt();
look();
