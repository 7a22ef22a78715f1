// Tables. A column has a title and a cell, and may be numeric or have a sort key. A narrow screen
// leaves out the minor ones.

import {h} from '../dom.js';
import {changed} from '../state.js';

const classOf = column => [column.numeric && 'number', column.minor && 'minor'].filter(Boolean).join(' ');

// order, if given, is {by: a column's title, descending}, and is changed by the headings.
export function table(columns, rows, order) {
  const sorted = order && columns.find(column => column.title === order.by);
  if (sorted) {
    const sign = order.descending ? -1 : 1;
    rows = rows.toSorted((a, b) => sign * (Number(sorted.key(a) > sorted.key(b)) - Number(sorted.key(a) < sorted.key(b))));
  }
  const sortBy = column => () => {
    Object.assign(order, {by: column.title, descending: column === sorted ? !order.descending : Boolean(column.numeric)});
    changed();
  };
  const heading = column => h('th',
    {'scope': 'col', 'class': classOf(column), 'aria-sort': column === sorted && (order.descending ? 'descending' : 'ascending')},
    order && column.key ? h('button', {onclick: sortBy(column)}, column.title) : column.title);
  return h('div', {class: 'scroll'}, h('table', {},
    h('thead', {}, h('tr', {}, columns.map(heading))),
    h('tbody', {}, rows.map(row => h('tr', {}, columns.map(column => h('td', {class: classOf(column)}, column.cell(row))))))));
}
