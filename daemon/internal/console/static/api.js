// The requests. Each throws a Failure, whose status is 0 if no answer came.

const rest = '/ibmmq/rest/v3';
const brief = 4000, long = 40000;

export class Failure extends Error {
  constructor(status, {explanation = 'The instance has not answered.', action = '', reasonCode = 0} = {}, location = null) {
    super(explanation);
    Object.assign(this, {status, action, reasonCode, location});
  }

  // Whether the request may have taken effect all the same.
  get inDoubt() { return this.status === 0 || this.status === 502 || this.status === 504; }
}

async function request(method, path, timeout, body) {
  const headers = {'Content-Type': 'application/json', 'ibm-mq-rest-csrf-token': 'console'};
  let response, text;
  try {
    response = await fetch(path, {method, headers, body: body && JSON.stringify(body), signal: AbortSignal.timeout(timeout)});
    text = await response.text();
  } catch {
    throw new Failure(0);
  }
  const answer = text && response.headers.get('Content-Type')?.startsWith('application/json') ? JSON.parse(text) : null;
  if (response.ok) return answer;
  throw new Failure(response.status, answer?.error?.[0] ?? {explanation: `The answer had status ${response.status}.`}, response.headers.get('Location'));
}

export const logIn = (username, password) => request('POST', `${rest}/login`, long, {username, password});
export const logOut = () => request('DELETE', `${rest}/login`, brief);
export const instance = () => request('GET', 'api/instance', brief);
export const overview = query => request('GET', `api/overview?${new URLSearchParams(query)}`, brief);
export const peers = () => request('GET', 'api/peers', long);
export const browse = query => request('GET', `api/messages?${new URLSearchParams(query)}`, long);
export const handles = queue => request('POST', 'api/handles', long, {queue});
export const switchOver = to => request('POST', 'api/switch', long, {to});
export const ticket = () => request('POST', 'api/ticket', long);
export const put = what => request('POST', 'api/put', long, what);
export const move = what => request('POST', 'api/move', long, what);
export const outcome = ticket => request('POST', 'api/outcome', long, {ticket});

// Runs an MQSC command, which is given in its parts.
export async function command(qmgr, parts) {
  const answer = await request('POST', `${rest}/admin/action/qmgr/${encodeURIComponent(qmgr)}/mqsc`, long, {type: 'runCommandJSON', ...parts});
  if (answer.overallCompletionCode) throw new Failure(200, {explanation: answer.commandResponse.flatMap(response => response.message).join(' ')});
}

// Resolves if the console at url is that of the active instance.
export async function checkActive(url) {
  const response = await fetch(new URL('api/active', url), {signal: AbortSignal.timeout(brief)});
  if (response.status !== 204) throw new Failure(response.status);
}
