import { addAbortListener } from 'node:events';
import { isIP, type LookupFunction } from 'node:net';
import { unescape } from 'node:querystring';
import { getCACertificates, setDefaultCACertificates } from 'node:tls';
import { Agent, type Dispatcher, ProxyAgent, Socks5ProxyAgent } from 'undici';
import { codeOf } from '../../../src-shared/problem';
import { abortable } from '../abortable';
import { rootCause } from '../root-cause';
import { wasSent } from './progress';
import { hostOf, portOf, ProxyError, type Route, routesTo } from './proxy';
import { responseOf, withSystemCode } from './response';

export interface Outgoing {
  url: URL;
  method: string;
  headers: Headers;
  body?: Buffer | null;
  signal?: AbortSignal;
  /**
   * Gives the request a connection of its own, to an address that `lookup` returned. A proxy is asked for a tunnel to
   * that address, even for plain HTTP, since it would otherwise look the name up for itself. With no `lookup`, the
   * tunnel is to the name.
   */
  pinned?: { lookup?: LookupFunction };
}

/** Servers commonly close an idle connection after five seconds, and a request sent just then would be lost. */
const POOL = { keepAliveTimeout: 4000, keepAliveMaxTimeout: 4000 };
const TLS_FAULT = /CERT|UNABLE_TO_VERIFY|^ERR_SSL/;

/** The pools of kept connections, by the address of their proxy. */
const pools = new Map<string | undefined, Dispatcher>();
let trustsSystem = false;

/** Sends one request by the first of its routes that works. Callers use `sendRequest` or `httpFetch` of fetch.ts. */
export async function send(request: Outgoing): Promise<Response> {
  const { url, signal } = request;
  let failure = new Error(`The system's proxy for ${url.host} is of a kind that Muster cannot use`);
  for (const route of await abortable(routesTo(url), signal)) {
    try {
      // undici itself notices an abort only once it has connected.
      return await abortable(sendBy(route, request), signal);
    } catch (error) {
      if (!(error instanceof ProxyError) || error.status !== null) throw error;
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
  const headers = headersOf(request);
  const options = { method, headers, body, signal, headersTimeout: 0, bodyTimeout: 0 };
  const path = url.pathname + url.search;
  // Many proxies refuse a tunnel for plain HTTP, and expect to be sent the request itself, with its whole address.
  const isForwarded = proxy && proxy.protocol !== 'socks5:' && url.protocol === 'http:' && !pinned;
  if (isForwarded && proxy.username) headers['proxy-authorization'] = basicLogin(proxy);
  const where = isForwarded
    ? { origin: proxy.origin, path: url.origin + path, servername: proxy.hostname }
    : { origin: target.origin, path };
  const dispatcher = pinned ? dispatcherFor(proxy, request) : poolFor(isForwarded ? null : proxy);

  using _hangUp = pinned && signal && addAbortListener(signal, () => void dispatcher.destroy());
  let answer: Dispatcher.ResponseData | undefined;
  try {
    answer = await dispatcher.request({ ...options, ...where });
    return responseOf(url, answer);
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

function headersOf({ url, headers }: Outgoing): Record<string, string> {
  return {
    accept: '*/*',
    // A range counts the bytes as they are sent, so compression would move it.
    'accept-encoding': headers.has('range') ? 'identity' : 'gzip, br',
    'user-agent': 'Muster',
    ...(url.username && { authorization: basicLogin(url) }),
    ...Object.fromEntries(headers),
    host: url.host,
  };
}

function basicLogin({ username, password }: URL): string {
  return `Basic ${Buffer.from(`${unescape(username)}:${unescape(password)}`).toString('base64')}`;
}

/** Puts in place of a name the address that `lookup` gives for it. */
function withAddress(url: URL, lookup: LookupFunction): Promise<URL> {
  return new Promise((resolve, reject) => {
    lookup(hostOf(url), { order: 'ipv4first' }, (error, found, family) => {
      if (error) return reject(error);
      const address = found as string;
      resolve(new URL(`${url.protocol}//${family === 6 ? `[${address}]` : address}:${portOf(url)}`));
    });
  });
}

function poolFor(proxy: Route): Dispatcher {
  const pool = pools.get(proxy?.href) ?? dispatcherFor(proxy);
  pools.set(proxy?.href, pool);
  return pool;
}

/** Makes a dispatcher for any request, or for one that is pinned. */
function dispatcherFor(proxy: Route, only?: Outgoing): Dispatcher {
  if (!proxy) return new Agent({ ...POOL, connect: { lookup: only?.pinned?.lookup } });
  // A tunnel that is pinned leads to an address, and the certificate must still be the name's.
  const tls = only && !isIP(hostOf(only.url)) ? { requestTls: { servername: only.url.hostname } } : {};
  if (proxy.protocol === 'socks5:') return new Socks5ProxyAgent(proxy, { ...POOL, ...tls });
  return new ProxyAgent({ ...POOL, ...tls, uri: proxy.origin, token: proxy.username ? basicLogin(proxy) : undefined });
}

function proxyErrorOf(error: Error, proxy: URL, target: URL): ProxyError {
  // undici gives the status of a refused tunnel only in its message.
  const status = Number(/^Proxy response \((\d+)\)/.exec(error.message)?.[1]) || null;
  const cause = withSystemCode(rootCause(error)) as Error;
  const why = status ? `it answered HTTP ${status}` : cause.message || (codeOf(cause) ?? '');
  return new ProxyError(proxy, `${target.hostname}:${portOf(target)}`, why, status);
}
