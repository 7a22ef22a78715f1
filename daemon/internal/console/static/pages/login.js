// What a visitor without a session sees: the login, or why there can be none here.

import * as api from '../api.js';
import {h} from '../dom.js';
import {continueOn} from '../parts/banner.js';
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
  state.ended && h('p', {class: 'note'}, 'Your session has ended: it has run out, or the instance that knew it has gone.'),
  h('label', {}, 'User', h('input', {'id': 'username', 'name': 'username', 'autocomplete': 'username', 'autocapitalize': 'none', 'required': true, 'data-first': true})),
  h('label', {}, 'Password', h('input', {id: 'password', name: 'password', type: 'password', autocomplete: 'current-password', required: true})),
  h('button', {class: 'primary'}, busy ? 'Logging in…' : 'Log in'),
  refusal && problem(refusal));

// The form is offered only where a password would be looked at, so never on a port that needs TLS.
function content({failure}) {
  if (!failure) return null;
  if (failure.status === 401) return form();
  const link = continueOn('the active instance', failure.location);
  return link ? h('div', {}, h('p', {}, 'This instance is a replica.'), link) : problem(failure);
}

export const entrance = () => h('main', {class: 'entrance'},
  h('div', {class: 'card'}, h('h1', {}, h('img', {src: 'icon.svg', alt: '', width: 34, height: 34}), 'Troika'), content(state)));
