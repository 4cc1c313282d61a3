import { addAbortListener } from 'node:events';
import { unescape } from 'node:querystring';
import type { Readable } from 'node:stream';
import { net, type ProxyConfig, type Session, session } from 'electron';
import { headersOf, type Outgoing } from '../common/http/outgoing';
import { ProxyError, type Route } from '../common/http/proxy';
import { responseOf } from '../common/http/response';

const PROXY_FAULT = /PROXY|TUNNEL|SOCKS/;

const sessions = new Map<string, Promise<Session>>();

/** Chromium sets proxies for a whole session, so each choice of proxies has a session of its own. */
function sessionWith(config: ProxyConfig): Promise<Session> {
  const name = `proxy-${config.proxyRules ?? config.mode}`;
  const network = session.fromPartition(name, { cache: false });
  const ready = sessions.get(name) ?? network.setProxy(config).then(() => network);
  sessions.set(name, ready);
  return ready;
}

/** Asks Chromium which proxies the system's settings, or their PAC script, give for an address. */
export async function systemProxy(url: string): Promise<string> {
  return (await sessionWith({ mode: 'system' })).resolveProxy(url);
}

/**
 * Sends one request through `proxy`, or by the first of the `others` that works if `proxy` is down. `net.fetch` will
 * not do, because it can neither answer a proxy's request for a password nor hand back a redirect.
 */
export async function sendThroughChromium(request: Outgoing, proxy: URL, others: Route[]): Promise<Response> {
  const { url, method, body, signal } = request;
  const rules = [proxy, ...others].map((route) => (route ? `${route.protocol}//${route.host}` : 'direct://'));
  const network = await sessionWith({ proxyRules: rules.join(',') });
  signal?.throwIfAborted();
  const headers = headersOf(request);
  const outgoing = net.request({ url: url.href, method, headers, session: network, redirect: 'manual' });

  return new Promise((resolve, reject) => {
    let stream: Readable | undefined;
    let triedPassword = false;
    const listener = signal && addAbortListener(signal, () => end(signal.reason as Error));
    const end = (error?: Error): void => {
      reject(error);
      stream?.destroy(error);
      outgoing.abort();
      listener?.[Symbol.dispose]();
    };

    outgoing.on('error', (error) =>
      end(PROXY_FAULT.test(error.message) ? new ProxyError(proxy, url, error.message, null) : error),
    );
    outgoing.on('login', ({ isProxy }, answer) => {
      if (!isProxy || !proxy.username || triedPassword) return answer();
      triedPassword = true;
      answer(unescape(proxy.username), unescape(proxy.password));
    });
    outgoing.on('redirect', (status, _method, location) => resolve(responseOf(url, status, { location }, null)));
    outgoing.on('response', (incoming) => {
      // The message is a readable stream, which Electron's types leave out.
      stream = (incoming as unknown as Readable).on('error', end).on('close', end);
      try {
        resolve(responseOf(url, incoming.statusCode, incoming.headers, stream));
      } catch (error) {
        end(error as Error);
      }
    });
    outgoing.end(body ?? undefined);
  });
}
