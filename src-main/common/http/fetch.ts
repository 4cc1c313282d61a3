import type { Outgoing } from './send';

const MAX_REDIRECTS = 20;
const REDIRECTS = [301, 302, 303, 307, 308];
const CREDENTIALS = ['authorization', 'cookie'];

/** Sends one request, and follows no redirect. undici is loaded at the first one, which keeps it out of start-up. */
export async function sendRequest(request: Outgoing): Promise<Response> {
  return (await import('./send')).send(request);
}

/** The address that a response redirects to, as it is written, or null if the response is no redirect. */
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
