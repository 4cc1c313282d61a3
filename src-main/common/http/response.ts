import { type IncomingHttpHeaders, STATUS_CODES } from 'node:http';
import { pipeline, type Readable } from 'node:stream';
import { constants, createBrotliDecompress, createUnzip } from 'node:zlib';
import type { Dispatcher } from 'undici';
import { codeOf } from '../../../src-shared/problem';

const NO_BODY = [204, 205, 304];
/** `Headers` throws on any other text, and Chromium reads headers as UTF-8. */
const LATIN_1 = /^[\t -\xff]*$/;
const CLOSED = { code: 'ECONNRESET', message: 'the connection was closed' };
/** undici's own codes, and the system's code and the plain words that callers get in their place. */
const FAULTS: Record<string, { code: string; message: string }> = {
  UND_ERR_SOCKET: CLOSED,
  UND_ERR_RES_CONTENT_LENGTH_MISMATCH: CLOSED,
  UND_ERR_CONNECT_TIMEOUT: { code: 'ETIMEDOUT', message: 'it did not connect in time' },
};

/** Rewords an error of undici's in place, so that callers need to know only the system's codes. */
export function withSystemCode(error: unknown): unknown {
  const fault = FAULTS[codeOf(error) ?? ''];
  return fault ? Object.assign(error as Error, fault) : error;
}

/** Turns an answer of undici's or Chromium's into a standard `Response`. */
export function responseOf(url: URL, status: number, given: IncomingHttpHeaders, body: Readable | null): Response {
  const headers = new Headers();
  for (const [name, values = []] of Object.entries(given))
    for (const value of [values].flat()) if (LATIN_1.test(value)) headers.append(name, value);
  const hasBody = body && !NO_BODY.includes(status);
  if (!hasBody) body?.on('error', () => {}).resume();
  const stream = hasBody ? webStreamOf(body) : null;
  const response = new Response(stream, { status, statusText: STATUS_CODES[status], headers });
  return Object.defineProperty(response, 'url', { value: url.href });
}

/** undici has an interceptor that decompresses, but it is experimental and prints a warning that says so. */
export function decompressed({ headers, body }: Dispatcher.ResponseData): Readable {
  const encoding = String(headers['content-encoding']);
  if (!/^(br|(x-)?gzip|deflate)$/i.test(encoding)) return body;
  const inflate = /br/i.test(encoding)
    ? createBrotliDecompress({ finishFlush: constants.BROTLI_OPERATION_FLUSH })
    : createUnzip({ finishFlush: constants.Z_SYNC_FLUSH });
  // A failure reaches whoever reads the result.
  return pipeline(body, inflate, () => undefined);
}

/** Reads only as fast as the caller does, so that a large download does not fill the memory. */
function webStreamOf(body: Readable): ReadableStream<Uint8Array> {
  const chunks: AsyncIterator<Uint8Array> = body[Symbol.asyncIterator]();
  return new ReadableStream({
    pull: (controller) =>
      chunks.next().then(
        (next) => (next.done ? controller.close() : controller.enqueue(next.value)),
        (error: unknown) => controller.error(withSystemCode(error)),
      ),
    cancel: () => void body.destroy(),
  });
}
