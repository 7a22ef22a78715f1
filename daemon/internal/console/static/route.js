// The page that the address names: #/queues, or #/queues/NAME.

export function route() {
  const [, page = '', name = ''] = location.hash.split('/');
  try {
    return {page, name: decodeURIComponent(name)};
  } catch {
    return {page, name};
  }
}

export const queueLink = name => `#/queues/${encodeURIComponent(name)}`;

// The same page on another instance, or null if url is not a web address.
export const samePageAt = url => /^https?:\/\//.test(url ?? '') ? new URL(`/console/${location.hash}`, url).href : null;
