import { Agent, type ClientRequest, type IncomingHttpHeaders, request } from 'node:http';
import { Agent as SecureAgent, request as secureRequest } from 'node:https';
import { Readable } from 'node:stream';

const NO_BODY = [204, 205, 304];
const CLOSED = 'the connection was closed';
const CONNECT_MS = 10_000;
/** Servers commonly close an idle connection after five seconds, and a request sent just then would be lost. */
const POOL = { keepAlive: true, timeout: 4000 };
const PLAIN = { send: request, agent: new Agent(POOL), opened: 'connect' };
const SECURE = { send: secureRequest, agent: new SecureAgent(POOL), opened: 'secureConnect' };

export function responseOf(status: number | undefined, given: IncomingHttpHeaders, body: Readable): Response {
  // `Headers` throws on a value that is not Latin-1.
  const headers = Object.entries(given)
    .map(([name, value]): [string, string] => [name, String(value)])
    .filter(([, value]) => /^[ -~]*$/.test(value));
  if (!NO_BODY.includes(status ?? 0)) return new Response(Readable.toWeb(body) as ReadableStream, { status, headers });
  body.resume();
  return new Response(null, { status, headers });
}

function limitConnecting(outgoing: ClientRequest, opened: string): void {
  outgoing.once('socket', (socket) => {
    if (outgoing.reusedSocket) return;
    const late = (): Error => Object.assign(new Error('It did not connect in time.'), { code: 'ETIMEDOUT' });
    const timer = setTimeout(() => outgoing.destroy(late()), CONNECT_MS);
    for (const event of [opened, 'close']) socket.once(event, () => clearTimeout(timer));
  });
}

/**
 * A `fetch` that sends a model's request, which is a POST of text that follows no redirect, over `node:http`. Node's own
 * `fetch` takes more processor time for each, and gives up on a server that is silent for five minutes.
 */
export const httpFetch: typeof fetch = async (input, init = {}) => {
  const { method, redirect, body, signal } = init;
  if (input instanceof Request || method !== 'POST' || redirect !== 'manual' || typeof body !== 'string')
    return fetch(input, init);
  signal?.throwIfAborted();
  const url = new URL(input);
  const { send, agent, opened } = url.protocol === 'https:' ? SECURE : PLAIN;
  const headers = Object.fromEntries(init.headers instanceof Headers ? init.headers : new Headers(init.headers));

  return new Promise((resolve, reject) => {
    const outgoing = send(url, { method, headers: { ...headers, 'accept-encoding': 'identity' }, agent });
    const abort = (): void => void outgoing.destroy(signal?.reason as Error);
    signal?.addEventListener('abort', abort);
    limitConnecting(outgoing, opened);
    outgoing.on('close', () => {
      signal?.removeEventListener('abort', abort);
      // This counts only where there was neither a response nor an error, as after an upgrade.
      reject(new Error(CLOSED));
    });
    let isAnswered = false;
    outgoing.on('error', (error: NodeJS.ErrnoException) => {
      // llama.cpp says that it keeps a connection, and closes it after a stream, just as the next request takes it.
      const wasStale = outgoing.reusedSocket && !isAnswered && (error.code === 'ECONNRESET' || error.code === 'EPIPE');
      if (wasStale) resolve(httpFetch(input, init));
      else reject(error);
    });
    outgoing.on('response', (incoming) => {
      isAnswered = true;
      // Node's word for it is "aborted", which would read as the user's doing.
      incoming.on('error', (error) => {
        if (error.message === 'aborted') error.message = CLOSED;
      });
      try {
        resolve(responseOf(incoming.statusCode, incoming.headers, incoming));
      } catch (error) {
        outgoing.destroy(error as Error);
      }
    });
    outgoing.end(body);
  });
};
