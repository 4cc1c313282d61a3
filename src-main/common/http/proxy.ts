import { isIP } from 'node:net';
import ipaddr from 'ipaddr.js';
import { ProblemError } from '../../../src-shared/problem';

/** A proxy would reach its own machine or its own link at these addresses, and not the user's. */
const NEVER_PROXIED = ['localhost', '127.0.0.0/8', '::1', '169.254.0.0/16', 'fe80::/10'];
/** The URL scheme for each keyword of a PAC answer. */
const PAC_SCHEMES: Record<string, string> = { PROXY: 'http', HTTPS: 'https', SOCKS: 'socks4', SOCKS5: 'socks5' };

/** A proxy, or null for a direct connection. */
export type Route = URL | null;

/** A proxy could not be reached, or would not connect to the server. The message never holds the proxy's password. */
export class ProxyError extends Error {
  constructor(
    proxy: URL,
    target: URL,
    readonly why: string,
    /** The HTTP status with which the proxy refused, if it answered. */
    readonly status: number | null,
  ) {
    super(`The proxy ${proxy.host} did not connect to ${target.hostname}:${portOf(target)}: ${why}`);
  }
}

let askSystem = async (_url: string): Promise<string> => 'DIRECT';

/** Sets how the system's proxy is found. `ask` answers as a PAC script does, as in `PROXY host:8080; DIRECT`. */
export function setSystemProxy(ask: (url: string) => Promise<string>): void {
  askSystem = ask;
}

/**
 * Decides how a request reaches `url`, and lists the routes in the order in which to try them. The usual environment
 * variables come before the system's settings, as they do for other developers' tools.
 */
export async function routesTo(url: URL, { isPinned = false } = {}): Promise<Route[]> {
  if (NEVER_PROXIED.some((rule) => covers(rule, url))) return [null];
  const [http, https] = ['HTTP_PROXY', 'HTTPS_PROXY'].map((name) => variable(name) || variable('ALL_PROXY'));
  // Only undici can pin a request, and it cannot sign in to the system's proxy, so such a request may also go direct.
  if (!http && !https) return routesIn(`${await askSystem(url.href)}${isPinned ? '; DIRECT' : ''}`);
  const named = url.protocol === 'https:' ? https : http;
  const exceptions = variable('NO_PROXY').match(/[^\s,;]+/g) ?? [];
  return [named && !exceptions.some((rule) => covers(rule.toLowerCase(), url)) ? proxyAt(named) : null];
}

/** Returns the host as a socket takes it, which is without the brackets of an IPv6 address. */
export function hostOf(url: URL): string {
  return url.hostname.replaceAll(/^\[|\]$/g, '');
}

export function portOf(url: URL): string {
  return url.port || (url.protocol === 'https:' ? '443' : '80');
}

function variable(name: string): string {
  return process.env[name.toLowerCase()] || process.env[name] || '';
}

function proxyAt(address: string): URL {
  const spelled = address.replace(/^socks4a:/i, 'socks4:').replace(/^socks(5h)?:\/\//i, 'socks5://');
  const proxy = URL.parse(address.includes('://') ? spelled : `http://${address}`);
  if (proxy && /^(https?|socks[45]):$/.test(proxy.protocol)) return proxy;
  throw new ProblemError(
    'HTTPS_PROXY, HTTP_PROXY or ALL_PROXY does not name a proxy. Set it to http://HOST:PORT or socks5://HOST:PORT.',
  );
}

function routesIn(answer: string): Route[] {
  return answer.split(';').flatMap((entry): Route[] => {
    const [keyword = '', address] = entry.trim().split(/\s+/);
    if (keyword === 'DIRECT') return [null];
    return PAC_SCHEMES[keyword] ? [new URL(`${PAC_SCHEMES[keyword]}://${address}`)] : [];
  });
}

/** Whether one entry of NO_PROXY covers `url`. A name covers its subdomains, and `*` stands for any text. */
function covers(rule: string, url: URL): boolean {
  const host = hostOf(url);
  if (rule === '<local>') return !/[.:]/.test(host);
  if (isIP(rule) === 6) return url.hostname === `[${rule}]`;
  if (ipaddr.isValidCIDR(rule)) {
    const range = ipaddr.parseCIDR(rule);
    const address = isIP(host) ? ipaddr.parse(host) : null;
    return address?.kind() === range[0].kind() && address.match(range);
  }
  const name = rule.replace(/^https?:\/\//, '').replace(/^\./, '*.');
  const pattern = name.replaceAll(/[^\w*]/g, String.raw`\$&`).replaceAll('*', '.*');
  const expression = new RegExp(String.raw`(^|\.)${pattern}$`);
  return expression.test(url.hostname) || expression.test(`${url.hostname}:${portOf(url)}`);
}
