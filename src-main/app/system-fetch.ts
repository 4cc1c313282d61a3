import { getCACertificates, setDefaultCACertificates } from 'node:tls';
import { type Session, session } from 'electron';
import { httpFetch } from '../common/http-fetch';
import { fetchThroughProxy } from './proxied-fetch';

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

function variable(name: string): string | undefined {
  return process.env[name.toLowerCase()] || process.env[name];
}

function proxyIn(name: string): URL | null {
  const value = variable(name) ?? variable('ALL_PROXY');
  return value ? URL.parse(value.includes('://') ? value : `http://${value}`) : null;
}

/** The usual variables come before the system's settings, as they do for other developers' tools. */
async function openSession(proxies: Record<string, URL | null>): Promise<Session> {
  const network = session.fromPartition('system-fetch', { cache: false });
  const rules = Object.entries(proxies).flatMap(([scheme, url]) =>
    url ? `${scheme}=${url.protocol.replace('socks5h', 'socks5')}//${url.host}` : [],
  );
  // In NO_PROXY a name covers its subdomains, which Chromium wants to be told.
  const direct = (variable('NO_PROXY') ?? '')
    .split(/[\s,]+/)
    .filter(Boolean)
    .flatMap((host) => (/^[a-z]/i.test(host) ? [host, `.${host}`] : host));
  await network.setProxy(
    rules.length > 0 ? { proxyRules: rules.join(';'), proxyBypassRules: direct.join(',') } : { mode: 'system' },
  );
  return network;
}

/**
 * A `fetch` that honours the system's proxy and certificates. Only requests that need a proxy go through Chromium,
 * which opens at most six HTTP/1.1 connections to a host: too few for many subagents on one server.
 */
export function createSystemFetch(): typeof fetch {
  const proxies = { http: proxyIn('HTTP_PROXY'), https: proxyIn('HTTPS_PROXY') };
  let opened: Promise<Session> | undefined;
  let trustsSystem = false;

  return async (input, init) => {
    const url = new URL(input instanceof Request ? input.url : input);
    if (!LOOPBACK.test(url.hostname)) {
      const network = await (opened ??= openSession(proxies));
      if ((await network.resolveProxy(url.href)) !== 'DIRECT') {
        return fetchThroughProxy(
          new Request(input, init),
          network,
          url.protocol === 'http:' ? proxies.http : proxies.https,
        );
      }
    }
    // Reading the system's store takes a moment, so it waits until it is needed.
    if (url.protocol === 'https:' && !trustsSystem) {
      trustsSystem = true;
      setDefaultCACertificates([...getCACertificates('default'), ...getCACertificates('system')]);
    }
    return httpFetch(input, init);
  };
}
