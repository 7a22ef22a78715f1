// Modal dialogs. The browser keeps focus inside, and gives it back at the end.

import {h} from '../dom.js';
import {onForget} from '../state.js';

export const closeDialogs = () => document.querySelectorAll('dialog').forEach(box => box.close());

onForget(closeDialogs);

// With a verb it asks, and resolves to the fields of its content if the user chose that, or else to null.
// Focus starts on the harmless button, unless a field asks for it.
export function dialog(title, content, verb) {
  const submit = event => {
    event.preventDefault();
    box.close('yes');
  };
  const form = h('form', {onsubmit: submit}, h('h2', {id: 'dialog-title'}, title), content,
    h('footer', {},
      h('button', {type: 'button', autofocus: true, onclick: () => box.close()}, verb ? 'Cancel' : 'Close'),
      verb && h('button', {class: 'primary'}, verb)));
  const box = h('dialog', {'aria-labelledby': 'dialog-title'}, form);
  document.body.append(box);
  box.showModal();
  return new Promise(resolve => box.addEventListener('close', () => {
    box.remove();
    resolve(box.returnValue === 'yes' ? form.elements : null);
  }));
}
