import { lookup } from 'node:dns';
import { get as httpGet, type IncomingMessage, type RequestOptions } from 'node:http';
import { get as httpsGet } from 'node:https';
import { isIP, type LookupFunction } from 'node:net';
import { pipeline, type Readable } from 'node:stream';
import { connect as connectTls } from 'node:tls';
import { constants, createBrotliDecompress, createUnzip } from 'node:zlib';
import { MAX_DOCUMENT_BYTES } from '../../../src-shared/message-limits';
import { ProblemError } from '../../../src-shared/problem';
import type { Settings } from '../../../src-shared/settings/settings';
import { isPassingStatus, PassingProblem, retryAfterMs } from '../../common/retrying';
import { allowsPrivate, isPublicAddress } from './addresses';
import { documentKindOf } from './document-kind';
import { MAX_BYTES, readBounded } from './download-limits';
import { proxyFor, tunnel } from './proxy';

const MAX_REDIRECTS = 10;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);
const MEANINGS: Record<number, string> = {
  401: ': it needs a sign-in',
  403: ': it turns programs away, or needs a sign-in',
  429: ': it has had too many requests from here',
};
const HEADERS = {
  accept: 'text/markdown, text/html;q=0.9, text/*;q=0.8, */*;q=0.5',
  'accept-encoding': 'gzip, br',
  'user-agent': 'Mozilla/5.0 (compatible; Muster)',
};

export interface Download {
  /** Where the redirects ended. */
  url: URL;
  contentType: string;
  bytes: Buffer;
  isCut: boolean;
}

export function webUrl(text: string, base?: URL): URL {
  const url = URL.parse(text, base?.href);
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw new ProblemError(`${text} is not a web address. Give one that begins with https:// or http://.`);
  }
  if (url.username || url.password) throw new ProblemError('Leave the user name and password out of the address.');
  return url;
}

export async function download(
  start: URL,
  allowed: Settings['web']['allowPrivate'],
  signal: AbortSignal,
): Promise<Download> {
  let url = start;
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const response = await request(url, allowsPrivate(allowed, url), signal);
    try {
      const { statusCode = 0, headers } = response;
      if (REDIRECTS.has(statusCode) && headers.location) {
        url = webUrl(Buffer.from(headers.location, 'latin1').toString(), url);
        continue;
      }
      if (statusCode >= 300) throw failureOf(url, response);
      const contentType = headers['content-type'] ?? '';
      // Part of a page is worth having, but part of a document cannot be read at all.
      const body = await readBounded(inflated(response), (bytes) =>
        documentKindOf({ url, contentType, bytes }) ? MAX_DOCUMENT_BYTES : MAX_BYTES,
      );
      // A body of no stated length just ends when it is aborted.
      signal.throwIfAborted();
      return { url, contentType, ...body };
    } finally {
      response.destroy();
    }
  }
  throw new ProblemError(`${start.href} redirects more than ${MAX_REDIRECTS} times. Try another source.`);
}

function failureOf(url: URL, { statusCode = 0, headers }: IncomingMessage): ProblemError {
  const message = `${url.href} answered HTTP ${statusCode}${MEANINGS[statusCode] ?? ''}. Try another source.`;
  return isPassingStatus(statusCode)
    ? new PassingProblem(message, retryAfterMs(headers['retry-after']))
    : new ProblemError(message);
}

async function request(url: URL, mayBePrivate: boolean, signal: AbortSignal): Promise<IncomingMessage> {
  const host = url.hostname.replaceAll(/^\[|\]$/g, '');
  if (!mayBePrivate && isIP(host) && !isPublicAddress(host)) throw refusal(url);
  const secure = url.protocol === 'https:';
  const proxy = proxyFor(url);
  // With no agent there is no pooled connection, which could have been made under another setting.
  let route: RequestOptions = { agent: false, ...(mayBePrivate ? {} : { lookup: publicLookup(url) }) };
  if (proxy) {
    const defaultPort = secure ? 443 : 80;
    const target = mayBePrivate ? host : await publicAddress(url, host);
    const socket = await tunnel(proxy, target, Number(url.port || defaultPort), signal);
    const servername = isIP(host) ? undefined : host;
    route = { defaultPort, createConnection: () => (secure ? connectTls({ socket, host, servername }) : socket) };
  }
  return new Promise((resolve, reject) => {
    (secure ? httpsGet : httpGet)(url, { headers: HEADERS, signal, ...route }, resolve).on('error', reject);
  });
}

/** A proxy is given the address that was checked, and never the name. */
function publicAddress(url: URL, host: string): Promise<string> {
  return new Promise((resolve, reject) => {
    publicLookup(url)(host, { order: 'ipv4first' }, (error, found) =>
      error ? reject(error) : resolve(found as string),
    );
  });
}

/** Checks the very addresses that the socket will use, so that a name cannot resolve differently in between. */
function publicLookup(url: URL): LookupFunction {
  return (hostname, options, done) => {
    lookup(hostname, options, (error, found, family) => {
      if (error) return done(error, found, family);
      const addresses = typeof found === 'string' ? [found] : found.map(({ address }) => address);
      return done(addresses.every(isPublicAddress) ? null : refusal(url), found, family);
    });
  };
}

function refusal(url: URL): ProblemError {
  return new ProblemError(
    `${url.host} is on this machine or a private network, so it was not fetched. The user can allow it in Settings → Integrations (web.allowPrivate in settings.json).`,
  );
}

function inflated(response: IncomingMessage): Readable {
  const encoding = response.headers['content-encoding']?.toLowerCase() ?? '';
  if (!/^(br|(x-)?gzip|deflate)$/.test(encoding)) return response;
  const inflate = encoding === 'br' ? createBrotliDecompress() : createUnzip({ finishFlush: constants.Z_SYNC_FLUSH });
  // A failure reaches whoever reads the result.
  return pipeline(response, inflate, () => undefined);
}
