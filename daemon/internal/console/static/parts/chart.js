// Line charts of the points that history.js keeps.

import {h, svg} from '../dom.js';
import {compact, count, rate} from '../format.js';
import {span as longestSpan} from '../history.js';
import {card} from './widgets.js';

const width = 600, height = 100, spanStep = 30_000;

// The least round number that is at least n, and whose half is whole.
function ceiling(n) {
  const power = 10 ** Math.floor(Math.log10(Math.max(n, 1)));
  return [1, 2, 4, 6, 8, 10].map(m => m * power).find(top => top >= Math.max(n, 2));
}

// The unbroken runs of a field, so that a failover or a pause shows as a gap.
function runs(points, field) {
  const found = [[]];
  for (const point of points) {
    if (!point.joined || point[field] === null) found.push([]);
    if (point[field] !== null) found.at(-1).push(point);
  }
  return found.filter(run => run.length);
}

function plot(points, fields, attributes) {
  const end = points.at(-1)?.time ?? 0, seen = end - (points[0]?.time ?? 0);
  const span = Math.min(longestSpan, Math.max(1, Math.floor(seen / spanStep + 0.8)) * spanStep);
  const shown = points.filter(point => point.time >= end - span - 2000);
  const top = ceiling(Math.max(0, ...shown.flatMap(point => fields.map(field => point[field]))));
  const x = point => (width * (1 - (end - point.time) / span)).toFixed(1);
  const lines = fields.map(field => svg('g', {class: field}, runs(shown, field).map(run => {
    const line = run.map(point => `${x(point)},${(height - 1 - (height - 2) * point[field] / top).toFixed(1)}`).join(' ');
    return [svg('polygon', {points: `${x(run[0])},${height} ${line} ${x(run.at(-1))},${height}`}), svg('polyline', {points: line})];
  })));
  return {top, span, picture: svg('svg', {viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: 'none', ...attributes}, lines)};
}

function chart(title, points, series) {
  const {top, span, picture} = plot(points, series.map(s => s.field), {'role': 'img', 'aria-label': `${title} over time`});
  const legend = series.map(s => h('span', {class: `legend ${s.field}`}, s.label, ' ', h('b', {}, s.format(points.at(-1)?.[s.field] ?? null))));
  return card(title, h('div', {}, legend), h('div', {class: 'chart'},
    h('div', {class: 'y'}, [top, top / 2, 0].map(n => h('span', {}, compact(n)))),
    picture,
    h('div', {class: 'x'}, h('span', {}, span % 60_000 ? `${span / 1000} s ago` : `${span / 60_000} min ago`), h('span', {}, 'now'))));
}

export const trafficCharts = points => h('div', {class: 'pair'},
  chart('Depth', points, [{field: 'depth', label: 'messages', format: n => count(n ?? 0)}]),
  chart('Messages a second', points, [{field: 'putRate', label: 'put', format: rate}, {field: 'getRate', label: 'got', format: rate}]));

export const sparkline = points => plot(points.slice(-60), ['depth'], {'class': 'spark', 'aria-hidden': 'true'}).picture;
