import type { LookupFunction } from 'node:net';
import { unescape } from 'node:querystring';

export interface Outgoing {
  url: URL;
  method: string;
  headers: Headers;
  body?: Buffer | null;
  signal?: AbortSignal;
  /**
   * Gives the request a connection of its own, to an address that `lookup` returned. A proxy is asked for a tunnel to
   * that address, even for plain HTTP, since the proxy would otherwise look the name up for itself. With no `lookup`,
   * the tunnel is to the name.
   */
  pinned?: { lookup?: LookupFunction };
}

/** Returns the request's own headers, and a default for each usual header that it leaves out. */
export function headersOf({ url, headers }: Outgoing): Record<string, string> {
  return {
    accept: '*/*',
    // A range counts the bytes as they are sent, so compression would move it.
    'accept-encoding': headers.has('range') ? 'identity' : 'gzip, br',
    'user-agent': 'Muster',
    ...(url.username && { authorization: basicLogin(url) }),
    ...Object.fromEntries(headers),
  };
}

export function basicLogin({ username, password }: URL): string {
  return `Basic ${Buffer.from(`${unescape(username)}:${unescape(password)}`).toString('base64')}`;
}
