// The last minutes of depth and rates, as this tab has seen them.

import {onForget} from './state.js';

export const span = 300_000;
// A longer pause between two looks is a gap in the charts.
const longestStep = 15_000, shortestStep = 500;
const all = Symbol('all queues');
const series = new Map();

function add(key, work, {depth, puts, gets}) {
  const time = Date.parse(work.time), points = series.get(key) ?? [], last = points.at(-1);
  const step = last?.since === work.since ? time - last.time : Infinity; // counters begin again with each tenure
  if (step < shortestStep) return;
  const joined = step < longestStep;
  const rate = (now, before) => joined && now >= before ? 1000 * (now - before) / step : null;
  points.push({time, since: work.since, joined, depth, puts, gets, putRate: rate(puts, last?.puts), getRate: rate(gets, last?.gets)});
  series.set(key, points);
}

export function record({work, queue: named}) {
  add(all, work, work.total);
  for (const queue of work.queues.items) add(queue.name, work, queue);
  if (named?.local) add(named.name, work, named.local);
  const oldest = Date.parse(work.time) - span;
  for (const [key, points] of series) {
    while (points[0]?.time < oldest) points.shift();
    if (!points.length) series.delete(key);
  }
}

// The points of a queue, or without a name those of all queues together.
export const of = (name = all) => series.get(name) ?? [];

onForget(() => series.clear());
