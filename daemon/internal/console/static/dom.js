// Builds elements and brings a page up to date. A string only ever becomes a text node or an attribute.

const handlers = ['onclick', 'oninput', 'onsubmit'];

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (handlers.includes(name)) element[name] = value;
    else if (value || value === 0) element.setAttribute(name, value === true ? '' : value);
  }
  // An absent child keeps its place, so that its siblings, and what was typed into them, stay.
  element.append(...children.flat(Infinity).map(child => child || child === 0 ? child : ''));
  return element;
}

export const h = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

function patch(old, next) {
  if (old.nodeName !== next.nodeName || old.dataset?.key !== next.dataset?.key) return old.replaceWith(next);
  if (old.nodeType === Node.TEXT_NODE) {
    if (old.data !== next.data) old.data = next.data;
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (name !== 'open' && !next.hasAttribute(name)) old.removeAttribute(name); // the user opens things
  }
  for (const {name, value} of next.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  for (const name of handlers) old[name] = next[name];
  const olds = [...old.childNodes], nexts = [...next.childNodes];
  nexts.forEach((child, n) => olds[n] ? patch(olds[n], child) : old.append(child));
  olds.slice(nexts.length).forEach(child => child.remove());
}

// Makes old look like next, and keeps focus, selection and input. Elements whose data-key differs are
// replaced. Focus follows its id, so that it stays with a row that has moved.
export function update(old, next) {
  const focused = document.activeElement?.id;
  patch(old, next);
  if (focused && document.activeElement?.id !== focused) document.getElementById(focused)?.focus({preventScroll: true});
}
