import type { Readable } from 'node:stream';
import { net, type Session } from 'electron';
import { responseOf } from '../common/http-fetch';

/** `net.fetch` can neither answer a proxy's request for a password nor hand back a redirect. `proxy` has the password. */
export async function fetchThroughProxy(request: Request, session: Session, proxy: URL | null): Promise<Response> {
  const { url, method, redirect, signal } = request;
  const payload = request.body ? Buffer.from(await request.arrayBuffer()) : undefined;
  signal.throwIfAborted();

  return new Promise((resolve, reject) => {
    const outgoing = net.request({ url, method, session, redirect, headers: Object.fromEntries(request.headers) });
    let body: Readable | undefined;
    let triedPassword = false;
    const fail = (error: Error): void => {
      reject(error);
      body?.destroy(error);
      outgoing.abort();
    };
    // A request's signal follows the caller's only while the request is alive, so the listener holds on to it.
    signal.addEventListener('abort', () => fail(request.signal.reason as Error), { once: true });

    outgoing.on('error', fail);
    outgoing.on('redirect', (status) => {
      if (redirect === 'manual') resolve(new Response(null, { status }));
    });
    outgoing.on('login', ({ isProxy }, answer) => {
      if (!isProxy || !proxy?.username || triedPassword) return answer();
      triedPassword = true;
      answer(decodeURIComponent(proxy.username), decodeURIComponent(proxy.password));
    });
    outgoing.on('response', (incoming) => {
      // It is a readable stream, which Electron's types leave out.
      body = incoming as unknown as Readable;
      body.on('error', fail).on('close', () => outgoing.abort());
      try {
        resolve(responseOf(incoming.statusCode, incoming.headers, body));
      } catch (error) {
        fail(error as Error);
      }
    });
    outgoing.end(payload);
  });
}
