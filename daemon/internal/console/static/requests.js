// Puts and moves, which the page never sends twice. Each has a ticket, by which any active instance can
// tell what became of it.

import * as api from './api.js';
import {moment, sentence} from './format.js';
import {browseAgain} from './parts/browser.js';
import {notify, withdraw} from './parts/notices.js';
import {explanation} from './parts/widgets.js';
import {look} from './poll.js';
import {queueLink, route} from './route.js';
import {onForget, state} from './state.js';

const subjects = {put: 'the test message', moved: 'the message'};
// A request has a verb from subjects, says whether its message is persistent, and may say where it goes.
const unsettled = new Map(); // by ticket

onForget(() => unsettled.clear());

const was = ({verb, where}, not = '') => `${subjects[verb]} was ${not}${verb}${where ? ` ${where}` : ''}`;

function tellDone(key, request, {messageId}) {
  const link = messageId && request.queue && {text: 'Show it', href: queueLink(request.queue, {id: messageId})};
  notify(key, {tone: 'good', headline: `${sentence(was(request))}${request.time ? ` at ${moment(request.time)}` : ''}.`, id: messageId, link});
}

function tellNotDone(key, request) {
  const {failure} = request, lost = !failure || failure.inDoubt;
  notify(key, {tone: 'bad', headline: `${sentence(was(request, 'not '))}.`, detail: lost ? 'The request did not reach an active instance.' : explanation(failure)});
}

function tellUnknown(ticket, request, detail) {
  notify(ticket, {tone: 'warn', headline: `It is not known whether ${was(request)}.`, detail});
}

function doubt(ticket, request) {
  unsettled.set(ticket, request);
  tellUnknown(ticket, request, 'Do not repeat it: this page finds out as soon as you are logged in and an instance is active.');
}

async function showEffect() {
  await look();
  browseAgain();
}

// Resolves to the outcome, or to nothing if there is none yet.
async function settle(ticket, request) {
  request.asking = true;
  const outcome = await api.outcome(ticket).catch(() => null);
  request.asking = false;
  if (!outcome || !unsettled.delete(ticket)) return;
  withdraw(ticket);
  if (outcome.done) tellDone(ticket, request, outcome); // it replaces a warning, so no later action removes it
  else if (outcome.forgotten) tellUnknown(ticket, request, 'The queue manager has no record of the request. Browse the queue.');
  else if (outcome.failedOver && !request.persistent) tellUnknown(ticket, request, 'It was not persistent, so if no application got it before the failover, it is gone.');
  else tellNotDone(ticket, request);
  showEffect();
  return outcome;
}

export function settleAll() {
  for (const [ticket, request] of unsettled) {
    if (!request.asking) settle(ticket, request);
  }
}

// Calls send with a ticket, tells the user the outcome, and resolves to whether it is known to be done.
export async function perform(request, send) {
  const {user} = state;
  let ticket, outcome;
  withdraw('done');
  try {
    ({ticket} = await api.ticket());
    request.time = new Date();
    outcome = await send(ticket);
  } catch (failure) {
    request.failure = failure;
  }
  if (state.user !== user) return false;
  if (outcome) {
    tellDone('done', request, outcome);
    showEffect();
  } else if (!ticket) {
    tellNotDone('not sent', request);
  } else { // even a refusal may be that of the browser's own second attempt
    unsettled.set(ticket, request);
    if (request.failure.inDoubt) doubt(ticket, request);
    outcome = await settle(ticket, request);
    if (unsettled.has(ticket)) doubt(ticket, request);
  }
  return outcome?.done === true;
}

// A link to another instance carries the unsettled tickets, and the page that it opens adopts them.
export function handOver() {
  const carried = [...unsettled].map(([ticket, {verb, persistent}]) => ['ticket', [ticket, verb, persistent].join('.')]);
  return carried.length ? `?${new URLSearchParams(carried)}` : '';
}

export function adopt() {
  for (const carried of new URLSearchParams(location.search).getAll('ticket')) {
    const [ticket, verb, persistent] = carried.split('.');
    if (Object.hasOwn(subjects, verb)) doubt(ticket, {verb, persistent: persistent === 'true', queue: route().name});
  }
  if (location.search) history.replaceState(null, '', location.pathname + location.hash);
}
