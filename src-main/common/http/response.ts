import { STATUS_CODES } from 'node:http';
import { pipeline, type Readable } from 'node:stream';
import { constants, createBrotliDecompress, createUnzip } from 'node:zlib';
import type { Dispatcher } from 'undici';
import { codeOf } from '../../../src-shared/problem';

const NO_BODY = [204, 205, 304];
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

/** Turns undici's answer into a standard `Response`, whose body is decompressed. */
export function responseOf(url: URL, { statusCode: status, headers: given, body }: Dispatcher.ResponseData): Response {
  const headers = new Headers();
  for (const [name, values = []] of Object.entries(given))
    for (const value of [values].flat()) headers.append(name, value);
  const hasBody = !NO_BODY.includes(status);
  if (!hasBody) void body.dump();
  const stream = hasBody ? webStreamOf(decompressed(body, headers.get('content-encoding') ?? '')) : null;
  const response = new Response(stream, { status, statusText: STATUS_CODES[status], headers });
  return Object.defineProperty(response, 'url', { value: url.href });
}

/** undici's interceptor for this is experimental, and prints a warning that says so. */
function decompressed(body: Readable, encoding: string): Readable {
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
