// The dead-letter queue.

import {h} from '../dom.js';
import {plural} from '../format.js';
import {browser} from '../parts/browser.js';
import {empty, noAuthority} from '../parts/widgets.js';
import {queueLink} from '../route.js';

function content(work) {
  if (work.limited) return noAuthority();
  if (!work.deadLetterQueue) return empty('The queue manager has no dead-letter queue. ', h('code', {}, 'ALTER QMGR DEADQ(SYSTEM.DEAD.LETTER.QUEUE)'), ' gives it one.');
  return browser(work, {name: work.deadLetterQueue, depth: work.deadLettersUnknown ? undefined : work.deadLetters}, 'There are no dead letters.', true);
}

export const deadLettersPage = ({work}) => [
  h('div', {class: 'title'}, h('h1', {}, 'Dead letters'),
    work.deadLetterQueue && h('span', {class: 'note'},
      work.deadLettersUnknown ? 'They go to ' : `${plural(work.deadLetters, 'message')} on `,
      h('a', {href: queueLink(work.deadLetterQueue)}, work.deadLetterQueue), '. ', h('code', {}, 'runmqdlq'), ' deals with many at once.')),
  content(work),
];
