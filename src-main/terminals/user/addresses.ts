import type { Listener } from './listeners';

const PRINTED = /https?:\/\/(localhost|[\w.-]+\.localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\])(:\d+)[^\s"'<>`)]*/gi;
const LOOPBACKS = ['127.0.0.1', '::1'];
/** The loopback addresses on which a socket that listens on all addresses answers. */
const REACHED_AT: Record<string, string[]> = { '0.0.0.0': ['127.0.0.1'], '::': ['::1', '127.0.0.1'] };
const MOST_ADDRESSES = 8;

/**
 * Returns an address for each port on which the terminal's own programs listen. What they `printed` supplies the
 * scheme and the path, but never a port: a server may print its address and then find that another program has it.
 */
export function addressesOf(listeners: readonly Listener[], printed: string): string[] {
  const urls = [...printed.matchAll(PRINTED)].flatMap(([text]) => URL.parse(text.replace(/[.,;:!]+$/, '')) ?? []);
  const found = [...Map.groupBy(listeners, ({ port }) => port)].flatMap(([port, sockets]) => {
    const hosts = hostsOf(sockets);
    if (hosts.length === 0) return [];
    const own = urls.filter((url) => url.port === String(port));
    // A log of requests names many pages. The first on the screen is the one that the server announced.
    const url = own.findLast(({ pathname }) => pathname === own[0]?.pathname) ?? new URL(`http://localhost:${port}/`);
    const name = url.hostname.endsWith('.localhost') ? 'localhost' : url.hostname;
    if (!hosts.includes(name)) url.hostname = hosts[0] ?? name;
    return [{ href: url.href, port, isPrinted: own.length > 0 }];
  });
  return found
    .toSorted((a, b) => Number(b.isPrinted) - Number(a.isPrinted) || a.port - b.port)
    .slice(0, MOST_ADDRESSES)
    .map(({ href }) => href);
}

/** Returns the host names that lead to the terminal's own socket on a port, and to no other program's. */
function hostsOf(sockets: readonly Listener[]): string[] {
  const others = sockets.filter(({ isOwn }) => !isOwn).map(({ address }) => address);
  const reached = sockets.filter(({ isOwn }) => isOwn).flatMap(({ address }) => REACHED_AT[address] ?? [address]);
  const free = reached.filter((address) => !others.includes(address));
  const isLocalhost = others.length === 0 && free.some((address) => LOOPBACKS.includes(address));
  return [...(isLocalhost ? ['localhost'] : []), ...free.map((each) => (each.includes(':') ? `[${each}]` : each))];
}
