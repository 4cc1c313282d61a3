import { addAbortListener } from 'node:events';
import { isIP, type LookupFunction } from 'node:net';
import { getCACertificates, setDefaultCACertificates } from 'node:tls';
import { Agent, type Dispatcher, ProxyAgent, Socks5ProxyAgent } from 'undici';
import { codeOf } from '../../../src-shared/problem';
import { abortable } from '../abortable';
import { rootCause } from '../root-cause';
import { basicLogin, headersOf, type Outgoing } from './outgoing';
import { wasSent } from './progress';
import { hostOf, portOf, ProxyError, type Route } from './proxy';
import { decompressed, responseOf, withSystemCode } from './response';

/** Servers commonly close an idle connection after five seconds, and a request sent just then would be lost. */
const pool = new Agent({ keepAliveTimeout: 4000, keepAliveMaxTimeout: 4000 });
const TLS_FAULT = /CERT|UNABLE_TO_VERIFY|^ERR_SSL/;

let trustsSystem = false;

/** Sends a direct or a pinned request by the first of its routes that works. Callers use the functions of fetch.ts. */
export async function sendThroughUndici(request: Outgoing, routes: Route[]): Promise<Response> {
  let failure = new Error(`The system's proxy for ${request.url.host} is of a kind that Muster cannot use`);
  for (const route of routes) {
    try {
      // undici itself notices an abort only once it has connected.
      return await abortable(sendBy(route, request), request.signal);
    } catch (error) {
      // The next route is tried if a proxy is down or wants a sign-in, but never if it has forbidden the request.
      if (!(error instanceof ProxyError) || (error.status !== null && error.status !== 407)) throw error;
      failure = error;
    }
  }
  throw failure;
}

async function sendBy(proxy: Route, request: Outgoing): Promise<Response> {
  const { url, method, body, signal, pinned } = request;
  if (url.protocol === 'https:' || proxy?.protocol === 'https:') trustSystemCertificates();
  const target = proxy && pinned?.lookup ? await withAddress(url, pinned.lookup) : url;
  signal?.throwIfAborted();
  const headers = { ...headersOf(request), host: url.host };
  const options = { method, headers, body, signal, headersTimeout: 0, bodyTimeout: 0 };
  const dispatcher = pinned ? pinnedDispatcher(proxy, request) : pool;

  using _hangUp = pinned && signal && addAbortListener(signal, () => void dispatcher.destroy());
  let answer: Dispatcher.ResponseData | undefined;
  try {
    answer = await dispatcher.request({ ...options, origin: target.origin, path: url.pathname + url.search });
    return responseOf(url, answer.statusCode, answer.headers, decompressed(answer));
  } catch (error) {
    answer?.body.on('error', () => {}).destroy();
    withSystemCode(error);
    const isProxys = proxy && !answer && error instanceof Error && !wasSent(error);
    throw isProxys && !TLS_FAULT.test(codeOf(error) ?? '') ? proxyErrorOf(error, proxy, target) : error;
  } finally {
    // Closing waits for the body to be read or cancelled. It fails only if an abort has closed everything already.
    if (pinned) dispatcher.close(() => {});
  }
}

/** Reading the system's store takes a moment, so it waits until a request needs it. */
function trustSystemCertificates(): void {
  if (trustsSystem) return;
  trustsSystem = true;
  setDefaultCACertificates([...getCACertificates('default'), ...getCACertificates('system')]);
}

/** Replaces the name in a URL with the address that `lookup` gives for it. */
function withAddress(url: URL, lookup: LookupFunction): Promise<URL> {
  return new Promise((resolve, reject) => {
    lookup(hostOf(url), { order: 'ipv4first' }, (error, found, family) => {
      if (error) return reject(error);
      const address = found as string;
      resolve(new URL(`${url.protocol}//${family === 6 ? `[${address}]` : address}:${portOf(url)}`));
    });
  });
}

function pinnedDispatcher(proxy: Route, { url, pinned }: Outgoing): Dispatcher {
  if (!proxy) return new Agent({ connect: { lookup: pinned?.lookup } });
  // The tunnel leads to an address, and the certificate must still be the name's. The SOCKS types omit this option.
  const tls: object = isIP(hostOf(url)) ? {} : { requestTls: { servername: url.hostname } };
  // undici has no SOCKS4, and most such proxies also speak SOCKS5.
  if (proxy.protocol.startsWith('socks')) return new Socks5ProxyAgent(proxy.href.replace(/^socks4/, 'socks5'), tls);
  return new ProxyAgent({ ...tls, uri: proxy.origin, token: proxy.username ? basicLogin(proxy) : undefined });
}

function proxyErrorOf(error: Error, proxy: URL, target: URL): ProxyError {
  // undici gives the status of a refused tunnel only in its message.
  const status = Number(/^Proxy response \((\d+)\)/.exec(error.message)?.[1]) || null;
  const cause = withSystemCode(rootCause(error)) as Error;
  const why = status ? `it answered HTTP ${status}` : cause.message || (codeOf(cause) ?? '');
  return new ProxyError(proxy, target, why, status);
}
