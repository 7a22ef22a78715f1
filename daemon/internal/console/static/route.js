// The page that the address names, such as #/queues?search=SHIP.* or #/queues/NAME?skip=25.

export function route() {
  const [path, ...rest] = location.hash.split('?'), [, page = '', name = ''] = path.split('/');
  const query = Object.fromEntries(new URLSearchParams(rest.join('?')));
  try {
    return {page, name: decodeURIComponent(name), query};
  } catch {
    return {page, name, query};
  }
}

function withQuery(path, query) {
  const text = String(new URLSearchParams(Object.entries(query).filter(([, value]) => value)));
  return text ? `${path}?${text}` : path;
}

// Keeps the place on a page in its address, where Back and a link to another instance find it.
export const setQuery = query => history.replaceState(null, '', withQuery(location.hash.split('?')[0] || '#/', query));

export const queueLink = (name, query = {}) => withQuery(`#/queues/${encodeURIComponent(name)}`, query);

// The same page on another instance, or null if url is not a web address.
export const samePageAt = (url, search = '') => /^https?:\/\//.test(url ?? '') ? new URL(`/console/${search}${location.hash}`, url).href : null;
