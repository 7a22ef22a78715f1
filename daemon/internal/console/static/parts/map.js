// The picture of a cluster: its members in a ring, this one's channels to them, and a dot for each
// instance of an application.

import {svg} from '../dom.js';
import {plural} from '../format.js';

export const mostMembers = 10, colours = 6;
const width = 1000, box = {width: 200, height: 84}, mostDots = 12, longestName = 20;

// The member at the top is the first.
function places(n) {
  const radius = {x: n > 4 ? 390 : 290, y: n > 4 ? 26 * n + 30 : n > 2 ? 120 : 75};
  return Array.from({length: n}, (_, i) => ({x: width / 2 - radius.x * Math.sin(2 * Math.PI * i / n), y: radius.y * (1 - Math.cos(2 * Math.PI * i / n))}));
}

const tone = member => ({RUNNING: 'good', INACTIVE: 'idle', RETRYING: 'bad'})[member.state] ?? 'warn';

function dots(member, applications) {
  const counts = applications.map(app => app.shares.find(share => share.queueManager === member.queueManager)?.count ?? 0);
  const total = counts.reduce((sum, n) => sum + n, 0);
  const drawn = counts.flatMap((n, app) => Array(Math.min(n, mostDots)).fill(app)).slice(0, total > mostDots ? mostDots - 3 : mostDots);
  return [
    drawn.map((app, n) => svg('circle', {class: `app-${Math.min(app, colours)}`, cx: 21 + 14.4 * n, cy: 64, r: 5.5}, svg('title', {}, applications[app].name))),
    total > drawn.length && svg('text', {class: 'small', x: 146, y: 68}, `+${total - drawn.length}`),
  ];
}

function node(member, {x, y}, applications) {
  const name = member.queueManager;
  const traits = [member.local && 'this one', member.suspended ? 'suspended' : member.fullRepository ? 'full repository' : 'partial repository'];
  return svg('g', {class: `member ${member.local ? 'local' : tone(member)}`, transform: `translate(${x - box.width / 2} ${y - box.height / 2})`},
    svg('title', {}, `${name} at ${member.address}`),
    svg('rect', {...box, rx: 10}),
    svg('text', {class: 'name', x: 15, y: 26}, name.length > longestName ? `${name.slice(0, longestName - 1)}…` : name),
    svg('text', {class: 'small', x: 15, y: 44}, traits.filter(Boolean).join(' · ')),
    dots(member, applications));
}

export function map(all, applications) {
  const members = all.toSorted((a, b) => b.local - a.local || a.queueManager.localeCompare(b.queueManager)).slice(0, mostMembers);
  const at = places(members.length), [home] = at, margin = box.height / 2 + 10;
  const links = members[0].local && members.map((member, n) => n > 0 && svg('g', {class: `link ${tone(member)}`},
    svg('line', {x1: home.x, y1: home.y, x2: at[n].x, y2: at[n].y}),
    members.length <= 4 && svg('text', {x: (home.x + at[n].x) / 2, y: (home.y + at[n].y) / 2 + 4}, member.state.toLowerCase())));
  return svg('svg', {
    'class': 'map', 'viewBox': `0 ${-margin} ${width} ${Math.max(...at.map(place => place.y)) + 2 * margin}`,
    'role': 'img', 'aria-label': `${plural(members.length, 'member')}. The tables below say the same.`,
  }, links, members.map((member, n) => node(member, at[n], applications)));
}
