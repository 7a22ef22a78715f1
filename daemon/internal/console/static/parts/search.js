// The field that narrows a list of queues or channels. Its text is kept in the page's address.

import {h} from '../dom.js';
import {look} from '../poll.js';
import {route, setQuery} from '../route.js';

const typingPause = 120;
let typing;

function narrow(event) {
  setQuery({search: event.target.value.trim()});
  clearTimeout(typing);
  typing = setTimeout(look, typingPause);
}

// Enter calls found, once the list is that of the text.
export function searchForm(id, label, found = () => {}) {
  const submit = async event => {
    event.preventDefault();
    clearTimeout(typing);
    event.target.elements[id].select();
    await look();
    found();
  };
  return h('form', {role: 'search', onsubmit: submit}, h('input', {
    id, 'type': 'search', 'value': route().query.search, 'maxlength': 48, 'autocomplete': 'off', 'autocapitalize': 'none',
    'placeholder': label, 'aria-label': label, 'oninput': narrow,
  }));
}
