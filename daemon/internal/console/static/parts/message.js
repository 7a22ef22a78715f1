// One message: a line, which opens to its descriptor, properties and body.

import {h} from '../dom.js';
import {bytes, count, moment} from '../format.js';
import {facts} from './widgets.js';

const longestPreview = 200;

function gist(m) {
  const preview = m.binary || !m.length ? h('i', {}, m.length ? 'binary data' : 'no data') : h('code', {}, m.body.slice(0, longestPreview));
  if (!m.dead) return h('span', {class: 'gist'}, preview);
  return h('span', {class: 'gist dead'}, h('b', {}, m.dead.words), m.destination && h('bdi', {class: 'note'}, `for ${m.destination}`), preview);
}

export const messageRow = (m, position, actions) => h('details', {'class': 'message', 'data-key': `${position} ${m.id}`},
  h('summary', {class: 'row'},
    h('span', {class: 'note number'}, count(position)), h('span', {class: 'note'}, moment(m.dead?.time ?? m.time)),
    gist(m), h('span', {class: 'note number'}, bytes(m.length))),
  h('div', {},
    h('div', {},
      actions,
      facts([
        ['Reason', m.dead && [m.dead.words, h('small', {}, m.dead.code)]], ['Set aside by', m.dead?.by], ['Destination', m.destination],
        ['Message id', h('code', {}, m.id)], ['Correlation id', m.correlationId && h('code', {}, m.correlationId)],
        ['Put at', moment(m.time)], ['Application', m.application], ['User', m.user], ['Format', m.format],
        ['Persistent', m.persistent ? 'yes' : 'no'], ['Priority', m.priority], ['Backed out', m.backouts || null], ['Reply to', m.replyTo],
      ]),
      Object.keys(m.properties).length > 0 && [h('h3', {}, 'Properties'), facts(Object.entries(m.properties).map(([name, value]) => [name, value || '""']))]),
    h('div', {},
      h('pre', {class: m.binary && 'dump'}, m.body),
      m.shown < m.length && h('p', {class: 'note'}, `The first ${count(m.shown)} of ${count(m.length)} bytes.`))));
