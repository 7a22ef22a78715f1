// What a visitor without a session sees: the login, or why there can be none here.

import * as api from '../api.js';
import {h} from '../dom.js';
import {moment} from '../format.js';
import {becameActive, continueOn, elsewhere} from '../parts/banner.js';
import {problem} from '../parts/widgets.js';
import {look} from '../poll.js';
import {changed, state} from '../state.js';

let refusal = null, busy = false;

async function logIn(event) {
  event.preventDefault();
  if (busy) return;
  const {username, password} = event.target.elements;
  [busy, refusal] = [true, null];
  changed();
  refusal = await api.logIn(username.value.trim(), password.value).then(() => null, failure => failure);
  password.value = '';
  if (!refusal) await look();
  busy = false;
  changed();
}

const form = () => h('form', {onsubmit: logIn},
  h('label', {}, 'User', h('input', {'id': 'username', 'name': 'username', 'autocomplete': 'username', 'autocapitalize': 'none', 'required': true, 'data-first': true})),
  h('label', {}, 'Password', h('input', {id: 'password', name: 'password', type: 'password', autocomplete: 'current-password', required: true})),
  h('button', {class: 'primary'}, busy ? 'Logging in…' : 'Log in'),
  refusal && problem(refusal));

const nameOf = here => here.instance || here.queueManager;

function whyEnded({ended, heard, here}) {
  if (ended.instance !== here.instance) {
    return `${ended.instance} last answered this page at ${moment(heard)}, and this address leads to ${here.instance} now. A session belongs to one instance, so yours has ended.`;
  }
  if (ended.started !== here.started) {
    return `${nameOf(here)} last answered this page at ${moment(heard)}, and was started again at ${moment(here.started)}. That ended your session.`;
  }
  return 'Your session has ended: it has run out, you have logged out elsewhere, or your password or authority has changed.';
}

const paragraph = text => text && h('p', {}, text);

// The form is offered only where a password would be looked at, so never on a port that needs TLS.
function content({failure, here, ended}) {
  if (!failure) return null;
  if (!here) return failure.status === 401 ? form() : problem(failure);
  const past = paragraph(ended && whyEnded(state)), election = paragraph(here.election && becameActive(here.election));
  if (failure.status === 401) {
    const why = !ended && here.election?.from && h('p', {class: 'note'}, 'Each instance asks for the password itself.');
    return h('div', {}, past, election, why, form());
  }
  if (failure.reasonCode !== 2059) {
    const [others, button] = elsewhere(here.instance);
    return h('div', {}, past, h('p', {class: 'problem'}, `${nameOf(here)} does not answer. This page keeps trying.`), paragraph(others), button);
  }
  if (!here.active || here.active === here.instance) return h('div', {}, past, problem(failure));
  return h('div', {}, past, election ?? paragraph(`${here.active} is the active instance.`), paragraph(`${here.instance} is a replica.`),
    continueOn(here.active, failure.location));
}

export const entrance = () => h('main', {class: 'entrance'},
  h('div', {class: 'card'},
    h('h1', {}, h('img', {src: 'icon.svg', alt: 'Troika', width: 34, height: 34}), state.here?.queueManager ?? 'Troika', ' ',
      state.here?.instance && h('span', {class: 'note'}, `on ${state.here.instance}`)),
    content(state)));
