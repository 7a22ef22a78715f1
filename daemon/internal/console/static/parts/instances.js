// The instances of a group, the switch-over, and the elections.

import * as api from '../api.js';
import {h} from '../dom.js';
import {bytes, moment} from '../format.js';
import {look} from '../poll.js';
import {changed, state} from '../state.js';
import {dialog} from './dialog.js';
import {table} from './table.js';
import {card, empty, facts, pill, problem} from './widgets.js';

const roles = {
  'active': ['good', 'active'], 'in-sync': ['idle', 'replica, in sync'], 'catching-up': ['warn', 'replica, catching up'],
  'waiting': ['warn', 'waiting'], 'unreachable': ['bad', 'unreachable'],
};
let switchingTo = null;

async function switchTo(view, name) {
  const effect = `${view.active} hands over and goes on as a replica. Applications are sent away and reconnect to ${name}. Non-persistent messages are lost.`;
  if (!await dialog(`Make ${name} the active instance?`, h('p', {}, effect), 'Switch over')) return;
  switchingTo = name;
  changed();
  await api.switchOver(name).catch(failure => {
    dialog(failure.inDoubt ? 'The outcome is not known' : 'The switch was not made', problem(failure));
  });
  switchingTo = null;
  look();
}

function instance(view, i) {
  const [tone, role] = roles[i.state] ?? ['idle', i.state], active = i.state === 'active';
  const offered = view.administrator && view.work && !active;
  const lag = i.state === 'unreachable' ? ['Last heard', moment(i.lastHeard)] : ['Lag', i.backlogBytes ? bytes(i.backlogBytes) : 'none'];
  return h('section', {class: `card instance ${i.state}`, id: `instance-${i.name}`},
    h('header', {}, h('h2', {}, i.name), i.diskFull && pill('bad', 'disk full'), pill(tone, role)),
    h('div', {},
      facts([active ? ['Since', moment(view.work?.since ?? view.elections[0]?.time)] : lag, ['Address', i.address]]),
      offered && h('button', {
        'disabled': i.state !== 'in-sync' || switchingTo !== null || state.failure !== null,
        'aria-label': `Switch over to ${i.name}`, 'onclick': () => switchTo(view, i.name),
      }, switchingTo === i.name ? 'Switching…' : 'Switch over')));
}

export const instances = view => view.instances.length > 0 && h('div', {class: 'instances'}, view.instances.map(i => instance(view, i)));

export const elections = view => card('Elections', h('span', {class: 'note'}, `as ${view.instance} saw them`),
  !view.elections.length ? empty('None since this instance started.') : table([
    {title: 'Time', cell: e => moment(e.time)},
    {title: 'Term', minor: true, numeric: true, cell: e => e.term},
    {title: 'Active', cell: e => h('span', {class: 'tight'}, e.from && `${e.from} → `, h('b', {}, e.to))},
    {title: 'Why', cell: e => e.why},
  ], view.elections));
