import { lookup } from 'node:dns';
import { isIP, type LookupFunction } from 'node:net';
import { MAX_DOCUMENT_BYTES } from '../../../src-shared/message-limits';
import { ProblemError } from '../../../src-shared/problem';
import type { Settings } from '../../../src-shared/settings/settings';
import { locationOf, sendRequest } from '../../common/http/fetch';
import { hostOf } from '../../common/http/proxy';
import { isPassingStatus, PassingProblem, retryAfterMs } from '../../common/retrying';
import { allowsPrivate, isPublicAddress } from './addresses';
import { documentKindOf } from './document-kind';
import { MAX_BYTES, readBounded } from './download-limits';

const MAX_REDIRECTS = 10;
const MEANINGS: Record<number, string> = {
  401: ': it needs a sign-in',
  403: ': it turns programs away, or needs a sign-in',
  429: ': it has had too many requests from here',
};
const HEADERS = {
  accept: 'text/markdown, text/html;q=0.9, text/*;q=0.8, */*;q=0.5',
  'user-agent': 'Mozilla/5.0 (compatible; Muster)',
};

export interface Download {
  /** The address at which the redirects ended. */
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
    const location = locationOf(response);
    if (!response.ok) await response.body?.cancel();
    if (location !== null) {
      url = webUrl(location, url);
      continue;
    }
    if (!response.ok) throw failureOf(url, response);
    const contentType = response.headers.get('content-type') ?? '';
    // Part of a page is worth having, but part of a document cannot be read at all.
    const body = await readBounded(response, (bytes) =>
      documentKindOf({ url, contentType, bytes }) ? MAX_DOCUMENT_BYTES : MAX_BYTES,
    );
    return { url, contentType, ...body };
  }
  throw new ProblemError(`${start.href} redirects more than ${MAX_REDIRECTS} times. Try another source.`);
}

function failureOf(url: URL, { status, headers }: Response): ProblemError {
  const message = `${url.href} answered HTTP ${status}${MEANINGS[status] ?? ''}. Try another source.`;
  return isPassingStatus(status)
    ? new PassingProblem(message, retryAfterMs(headers.get('retry-after')))
    : new ProblemError(message);
}

/** Pins each request to its own connection, because a kept one could have been made under another `allowPrivate`. */
async function request(url: URL, mayBePrivate: boolean, signal: AbortSignal): Promise<Response> {
  const host = hostOf(url);
  if (!mayBePrivate && isIP(host) && !isPublicAddress(host)) throw refusal(url);
  const pinned = mayBePrivate ? {} : { lookup: publicLookup(url) };
  return sendRequest({ url, method: 'GET', headers: new Headers(HEADERS), signal, pinned });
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
