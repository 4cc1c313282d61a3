import { abortable } from '../abortable';
import type { Outgoing } from './outgoing';
import { type Route, routesTo } from './proxy';

const MAX_REDIRECTS = 20;
const REDIRECTS = [301, 302, 303, 307, 308];
const CREDENTIALS = ['authorization', 'cookie'];

type ProxySender = (request: Outgoing, proxy: URL, others: Route[]) => Promise<Response>;

let sendThroughProxy: ProxySender = () => Promise.reject(new Error('Only the app can send a request through a proxy'));

/** The app gives Chromium's sender, because undici has no SOCKS4 and cannot sign in by NTLM, Kerberos or Digest. */
export function setProxySender(send: ProxySender): void {
  sendThroughProxy = send;
}

/**
 * Sends one request, and follows no redirect. A direct request goes through undici, because Chromium opens at most six
 * HTTP/1.1 connections to a host, too few for many subagents. So does a pinned request, because Chromium cannot pin.
 */
export async function sendRequest(request: Outgoing): Promise<Response> {
  const { url, signal, pinned } = request;
  const routes = await abortable(routesTo(url, { isPinned: Boolean(pinned) }), signal);
  if (routes[0] && !pinned) return sendThroughProxy(request, routes[0], routes.slice(1));
  // undici is loaded at the first request, which keeps it out of start-up.
  return (await import('./send')).sendThroughUndici(request, routes);
}

/** Returns the address that a response redirects to, as it is written, or null if the response is no redirect. */
export function locationOf({ status, headers }: Response): string | null {
  const location = REDIRECTS.includes(status) ? headers.get('location') : null;
  // Headers are read as Latin-1, but servers write this one in UTF-8.
  return location ? Buffer.from(location, 'latin1').toString() : null;
}

/**
 * The `fetch` that all of Muster uses. It follows the user's proxy, trusts the system's certificates, and never gives
 * up on a silent server, so each caller sets its own time limit. undici's own `fetch` will not do, because it refuses
 * ports such as 6000, where a model server may listen, and hides a proxy's request for a password.
 */
export const httpFetch: typeof fetch = async (input, init = {}) => {
  const isRequest = input instanceof Request;
  let url = new URL(isRequest ? input.url : input);
  const signal = init.signal ?? (isRequest ? input.signal : undefined);
  // `Request` turns every kind of body and headers into one. It is not given the address, which may hold a password.
  const request = new Request(isRequest ? input : url.origin, { ...init, signal: null });
  const { headers, redirect } = request;
  let { method } = request;
  let body = request.body && Buffer.from(await request.arrayBuffer());

  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const response = await sendRequest({ url, method, headers, body, signal });
    const location = locationOf(response);
    if (location === null || redirect === 'manual') return response;
    await response.body?.cancel();
    if (redirect === 'error') throw new Error(`${url.host} answered with a redirect, which is not followed`);
    const next = new URL(location, url);
    if (next.origin !== url.origin) for (const name of CREDENTIALS) headers.delete(name);
    if (response.status === 303 ? method !== 'HEAD' : response.status < 303 && method === 'POST') {
      [method, body] = ['GET', null];
      headers.delete('content-type');
    }
    url = next;
  }
  throw new Error(`${url.host} redirects more than ${MAX_REDIRECTS} times`);
};
