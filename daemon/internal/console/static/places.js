// How far each page was scrolled, and what had the focus, when it was left.

import {onForget} from './state.js';

const mostPlaces = 100;
const places = new Map();

history.scrollRestoration = 'manual';
onForget(() => places.clear());

export function leave(address) {
  places.delete(address);
  places.set(address, {top: scrollY, focused: document.querySelector('main .row:focus')?.id});
  if (places.size > mostPlaces) places.delete(places.keys().next().value);
}

export function arrive(address) {
  const {top = 0, focused} = places.get(address) ?? {};
  (focused && document.getElementById(focused) || document.querySelector('main'))?.focus({preventScroll: true});
  scrollTo(0, top);
}
