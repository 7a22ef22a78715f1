// A page of a queue's messages. It follows a short queue, and otherwise holds still until it is asked
// for again. It always holds still while a message is open.

import * as api from '../api.js';
import {h} from '../dom.js';
import {count, moment, plural} from '../format.js';
import {route, setQuery} from '../route.js';
import {changed} from '../state.js';
import {messageRow} from './message.js';
import {moveButtons} from './move.js';
import {card, empty, problem} from './widgets.js';

// asked is the latest request. shown is the latest that has been answered, with its page or failure.
let asked = null, shown = null;

export function forgetMessages() {
  asked = shown = null;
}

export function browseAgain() {
  asked = null;
  changed();
}

async function read(request) {
  asked = request;
  const outcome = await api.browse(request.place).then(page => ({page}), failure => ({failure}));
  if (request !== asked) return;
  shown = Object.assign(request, outcome, {time: new Date()});
  changed();
}

function isDue({place, version, looked, depth}) {
  if (JSON.stringify(place) !== JSON.stringify(asked?.place)) return true;
  if (asked !== shown || looked === shown.looked || document.querySelector('.message[open]')) return false;
  const {page, failure} = shown;
  if (failure) return failure.inDoubt || failure.status === 503;
  if (!page.messages.length && !page.skip && !place.id && depth > 0) return true; // a commit leaves the depth as it is
  return version !== shown.version && (depth === 0 || page.total <= page.pageLength);
}

function go(query) {
  setQuery(query);
  browseAgain();
}

function list({depth, version}, nothing, movable) {
  const {place, page, failure} = shown ?? {};
  if (failure) return problem(failure);
  if (!page) return empty('Reading…');
  const actions = message => page.mayMove && (movable || message.deadLetter) && moveButtons(place.queue, message);
  if (page.messages.length) return h('div', {}, page.messages.map((message, n) => messageRow(message, page.skip + n + 1, actions(message))));
  if (page.skip) return empty('There are no more messages.');
  if (place.id) return empty('No message on the queue has that id. An application may have got it.');
  if (!depth) return empty(nothing);
  return empty(version === shown.version ? 'None can be browsed yet: they are uncommitted, or held by an application.' : 'Reading…');
}

function range({version}) {
  const {place, page: {skip, messages, total}, time} = shown, some = `${count(skip + 1)} to ${count(skip + messages.length)}`;
  const which = place.id ? `${some} with that id, among ${plural(total, 'message')}` : `${some} of ${count(Math.max(total, skip + messages.length))}`;
  return `${messages.length ? `${which}, as` : 'As'} of ${moment(time)}${version === shown.version ? '' : '. It may have changed since'}`;
}

function paging(id) {
  const {skip, more, pageLength} = shown?.page ?? {};
  const button = (text, enabled, to) => h('button', {id: text.toLowerCase(), class: 'repeats', disabled: !enabled, onclick: () => go({id, skip: to})}, text);
  return [
    button('First', skip || shown?.failure && shown.place.skip !== '0', 0), button('Previous', skip, Math.max(0, skip - pageLength)),
    button('Next', more, skip + pageLength), button('Last', more && !id, 'last'),
    h('button', {id: 'reload', onclick: browseAgain}, 'Browse again'),
  ];
}

function finder(id) {
  const submit = event => {
    event.preventDefault();
    go({id: event.target.elements.wanted.value.trim()});
  };
  return h('form', {class: 'finder', role: 'search', onsubmit: submit},
    h('input', {
      'id': 'wanted', 'type': 'search', 'value': id, 'autocomplete': 'off', 'placeholder': 'Message id or correlation id',
      'aria-label': 'Message id or correlation id', 'oninput': event => id && !event.target.value && go({}),
    }),
    h('button', {}, 'Find'));
}

// queue has a name, and if the user may know them its depth, puts and gets. With movable, even the
// messages that have no dead-letter header can be moved.
export function browser(work, queue, nothing, movable = false) {
  const {skip = '0', id = ''} = route().query, {name, depth, puts, gets} = queue;
  const now = {place: {queue: name, skip, id}, version: [work.since, depth, puts, gets].join(), looked: work.time, depth};
  if (isDue(now)) read(now);
  return card('Messages',
    h('div', {class: 'actions'}, h('span', {class: 'note'}, shown?.page && range(now)), h('div', {class: 'actions'}, paging(id))),
    finder(id),
    list(now, nothing, movable));
}
