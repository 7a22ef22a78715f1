// Modal dialogs. The browser keeps focus inside, and gives it back at the end.

import {h} from '../dom.js';

// With a verb it asks, and resolves to whether the user chose that. Focus starts on the harmless button.
export function dialog(title, content, verb) {
  const box = h('dialog', {'aria-labelledby': 'dialog-title'}, h('h2', {id: 'dialog-title'}, title), content,
    h('footer', {},
      h('button', {autofocus: true, onclick: () => box.close()}, verb ? 'Cancel' : 'Close'),
      verb && h('button', {class: 'primary', onclick: () => box.close('yes')}, verb)));
  document.body.append(box);
  box.showModal();
  return new Promise(resolve => box.addEventListener('close', () => {
    box.remove();
    resolve(box.returnValue === 'yes');
  }));
}
