// Keeps the state fresh while the tab is in view.

import * as api from './api.js';
import {moment} from './format.js';
import * as history from './history.js';
import {becameActive} from './parts/banner.js';
import {closeDialogs} from './parts/dialog.js';
import {notify} from './parts/notices.js';
import {settleAll} from './requests.js';
import {route} from './route.js';
import {changed, forgetUser, rememberUser, state} from './state.js';

const interval = 1000, loggedOutInterval = 5000, longestInterval = 10000, peersInterval = 10000;
const longestName = 48;
let timer, latest = 0, peersAsked = -Infinity, seeking = false;

// No name has a character beyond ASCII, or a tilde.
function question() {
  const {page, name, query: {search = ''}} = route();
  return {search: search.replace(/[^ -~]/g, '~').slice(0, longestName), queue: page === 'queues' ? name : ''};
}

async function learnPeers() {
  if (performance.now() - peersAsked < peersInterval) return;
  peersAsked = performance.now();
  Object.assign(state.peers, await api.peers().catch(() => ({}))); // the last known ones stand
  changed();
}

async function seekSuccessor() {
  if (seeking) return;
  seeking = true;
  const asked = Object.entries(state.peers).map(([name, url]) => api.checkActive(url).then(() => name));
  const successor = await Promise.any(asked).catch(() => null);
  seeking = false;
  if (state.failure) state.successor = successor;
  changed();
}

// A banner goes when its cause does, so these say what happened while nobody was watching.
function tellOfTrouble(view) {
  const before = state.view, election = view.elections[0];
  if (before && state.failure) {
    notify('silence', {tone: 'warn', headline: `This page had no answer from ${before.instance || before.queueManager} between ${moment(state.heard)} and ${moment(new Date())}.`});
  }
  if (before && view.work && election && election.term !== before.elections[0]?.term) {
    notify('election', {tone: 'info', headline: becameActive(election)});
  }
}

function accept(view) {
  if (state.user !== null && state.user !== view.user) {
    forgetUser();
    Object.assign(state, {view: null, failure: null});
    return look(); // this view was of the last user's page
  }
  tellOfTrouble(view);
  rememberUser(view.user);
  Object.assign(state, {view, heard: new Date(), failure: null, ended: null, successor: null});
  if (view.work) history.record(view);
  if (view.instances.length) learnPeers();
  settleAll();
}

function endSession(failure, here) {
  const {view} = state;
  if (view) state.ended = {instance: view.instance, started: view.started};
  Object.assign(state, {view: null, failure, here: here ?? state.here, successor: null});
  if (view) closeDialogs();
}

// Looks now, and then goes on looking. An answer that a later look has overtaken is dropped.
export async function look() {
  clearTimeout(timer);
  const mine = ++latest, began = performance.now(), asked = question();
  const answer = await api.overview(asked).catch(failure => failure);
  const noSession = answer.status === 401 || answer.reasonCode === 2059; // the instance does not know the session
  const here = noSession ? await api.instance().catch(() => null) : null;
  if (mine !== latest) return;
  // A queue manager that is slow to answer is asked less often.
  const pause = answer.status === 401 ? loggedOutInterval : Math.max(interval, answer instanceof Error ? 0 : 4 * (performance.now() - began));
  timer = setTimeout(() => document.hidden || look(), Math.min(pause, longestInterval));
  if (noSession) {
    endSession(answer, here);
  } else if (!(answer instanceof Error)) {
    await accept({...answer, search: asked.search});
  } else if (state.failure?.status !== 401 || answer.status !== 0) { // a lost answer does not take the login from somebody who is typing
    state.failure = answer;
    seekSuccessor();
  }
  changed();
}

document.addEventListener('visibilitychange', () => document.hidden || look());
