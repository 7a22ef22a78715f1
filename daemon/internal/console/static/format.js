// Numbers, sizes and times as words.

const whole = new Intl.NumberFormat('en'), short = new Intl.NumberFormat('en', {notation: 'compact', maximumSignificantDigits: 3});

export const count = n => whole.format(n);
export const compact = n => short.format(n);
export const rate = n => n === null || n === undefined ? '–' : count(n < 10 ? Math.round(n * 10) / 10 : Math.round(n));
export const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? '' : 's'}`;
export const sentence = text => text.charAt(0).toUpperCase() + text.slice(1);

export function bytes(n) {
  const units = ['B', 'KB', 'MB', 'GB', 'TB'];
  let power = 0;
  for (; n >= 1024 && power < units.length - 1; power++) n /= 1024;
  return `${power && n < 10 ? n.toFixed(1) : Math.round(n)} ${units[power]}`;
}

// A moment in the browser's time zone, with its date unless that is today.
export function moment(time) {
  if (!time) return '–';
  const date = new Date(time), clock = date.toLocaleTimeString('en-GB');
  if (date.toDateString() === new Date().toDateString()) return clock;
  return `${date.toLocaleDateString('en-GB', {dateStyle: 'medium'})} ${clock}`;
}
