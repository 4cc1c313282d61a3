import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { codeOf, ProblemError } from '../../../../src-shared/problem';
import type { OAuthSettings } from '../config/entries';

const HEADERS = {
  'content-type': 'text/plain; charset=utf-8',
  'x-content-type-options': 'nosniff',
  'cache-control': 'no-store',
  connection: 'close',
};

export interface Callback extends Disposable {
  url: string;
  /** Resolves with the query that the browser came back with, and a function that answers the browser. */
  arrival: Promise<{ query: URLSearchParams; answer: (text: string) => Promise<void> }>;
}

/** Listens on loopback for the browser's return. A request without the right `state` is refused and changes nothing. */
export async function listenForCallback(
  { redirectUri, callbackPort }: OAuthSettings,
  state: string,
): Promise<Callback> {
  // A client that is registered by hand names `localhost`, as in other products.
  const fixed = redirectUri ?? (callbackPort && `http://localhost:${callbackPort}/callback`);
  const url = new URL(fixed || 'http://127.0.0.1/callback');
  const { promise: arrival, resolve } = Promise.withResolvers<Awaited<Callback['arrival']>>();
  const server = createServer((request, response: ServerResponse) => {
    const asked = URL.parse(request.url ?? '', url.href);
    if (asked?.pathname !== url.pathname || asked.searchParams.get('state') !== state)
      return void response.writeHead(400, HEADERS).end('This is not the sign-in that Muster is waiting for.');
    const closed = once(response, 'close');
    resolve({
      query: asked.searchParams,
      async answer(text) {
        response.writeHead(200, HEADERS).end(text);
        await closed;
      },
    });
  });
  try {
    await once(server.listen(Number(url.port), '127.0.0.1'), 'listening');
  } catch (error) {
    throw new ProblemError(
      `Muster cannot listen on port ${url.port} for the browser's answer (${codeOf(error)}). Close the program that uses it.`,
    );
  }
  url.port = String((server.address() as AddressInfo).port);
  return { url: url.href, arrival, [Symbol.dispose]: () => server.close().closeAllConnections() };
}
