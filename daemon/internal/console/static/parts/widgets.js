// The small pieces that pages are made of.

import {h, svg} from '../dom.js';
import {count} from '../format.js';

// tone is good, warn, bad or idle. The word says the same as the colour.
export const pill = (tone, word, title) => h('span', {class: `pill ${tone}`, title}, word);

export const card = (title, aside, ...content) =>
  h('section', {class: 'card'}, h('header', {}, h('h2', {}, title), aside), content);

export const empty = (...content) => h('p', {class: 'empty'}, content);

export const tile = (label, value, tone = '') => h('div', {class: `tile ${tone}`}, h('span', {}, label), h('strong', {}, value));

// A list of [name, value], without those that have no value.
export const facts = pairs =>
  h('dl', {class: 'facts'}, pairs.filter(([, value]) => value || value === 0).map(([name, value]) => [h('dt', {}, name), h('dd', {}, value)]));

export const explanation = failure =>
  `${failure.status === 403 && failure.reasonCode === 2035 ? 'You have no authority for this. ' : ''}${failure.message} ${failure.action}`;

export const problem = failure => h('p', {class: 'problem', role: 'alert'}, explanation(failure));

export const cutShort = (list, advice = '') => list.more > 0 && h('p', {class: 'note'}, `${count(list.more)} more ${list.more === 1 ? 'is' : 'are'} not listed. ${advice}`);

export const noAuthority = () => empty('This page needs DSP authority on the queue manager.');

export function meter(share) {
  const percent = Math.min(100, Math.floor(100 * share + 1e-9)), tone = percent >= 95 ? 'bad' : percent >= 80 ? 'warn' : '';
  return h('span', {class: `meter ${tone}`},
    svg('svg', {'aria-hidden': 'true'}, svg('rect', {width: `${share > 0 ? Math.max(percent, 2) : 0}%`, height: '100%'})),
    h('span', {}, `${percent}%`));
}

export function channelState(state) {
  const tone = {RUNNING: 'good', INACTIVE: 'idle', RETRYING: 'bad'}[state] ?? 'warn';
  return pill(tone, state.toLowerCase());
}
