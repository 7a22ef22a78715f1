// The requests. Each throws a Failure, whose status is 0 if no answer came.

const rest = '/ibmmq/rest/v3';
const brief = 4000, long = 40000;

export class Failure extends Error {
  constructor(status, {explanation = 'The instance has not answered.', action = '', reasonCode = 0} = {}, location = null) {
    super(explanation);
    Object.assign(this, {status, action, reasonCode, location});
  }

  // Whether the request may have taken effect all the same.
  get inDoubt() { return this.status === 0 || this.status === 502; }
}

async function request(method, path, patience, body, headers = {'Content-Type': 'application/json'}) {
  let response, text;
  try {
    response = await fetch(path, {method, body, headers: {...headers, 'ibm-mq-rest-csrf-token': 'console'}, signal: AbortSignal.timeout(patience)});
    text = await response.text();
  } catch {
    throw new Failure(0);
  }
  const answer = text && response.headers.get('Content-Type')?.startsWith('application/json') ? JSON.parse(text) : null;
  if (response.ok) return answer;
  throw new Failure(response.status, answer?.error?.[0] ?? {explanation: `The answer had status ${response.status}.`}, response.headers.get('Location'));
}

export const logIn = (username, password) => request('POST', `${rest}/login`, long, JSON.stringify({username, password}));
export const logOut = () => request('DELETE', `${rest}/login`, brief);
export const overview = filter => request('GET', `api/overview?${new URLSearchParams({filter})}`, brief);
export const peers = () => request('GET', 'api/peers', long);
export const browse = (queue, skip) => request('GET', `api/messages?${new URLSearchParams({queue, skip})}`, long);
export const switchOver = to => request('POST', 'api/switch', long, JSON.stringify({to}));

export const put = (qmgr, queue, body, persistence) =>
  request('POST', `${rest}/messaging/qmgr/${encodeURIComponent(qmgr)}/queue/${encodeURIComponent(queue)}/message`, long, body,
    {'Content-Type': 'text/plain;charset=utf-8', 'ibm-mq-md-persistence': persistence});
