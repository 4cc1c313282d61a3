import { START_BYTES } from '../../../src-shared/file-kinds';
import { codeOf, messageOf, ProblemError } from '../../../src-shared/problem';
import { plural } from '../../../src-shared/text';
import { ProxyError } from '../../common/http/proxy';
import { PassingProblem } from '../../common/retrying';
import { rootCause } from '../../common/root-cause';

export const MAX_MEGABYTES = 5;
export const MAX_BYTES = MAX_MEGABYTES * 2 ** 20;

export const CAUSES: Record<string, string> = {
  ENOTFOUND: 'there is no such host',
  EAI_AGAIN: 'its name cannot be looked up, so the network may be down',
  ECONNREFUSED: 'it refused the connection',
  ECONNRESET: 'it dropped the connection',
};

const PASSING = ['ECONNRESET', 'EAI_AGAIN'];

export interface Limits {
  signal: AbortSignal;
  seconds: number;
}

/** Stops reading at the size limit, which `limitFor` can choose by how the body begins. */
export async function readBounded(
  { body }: Response,
  limitFor: (start: Buffer) => number = () => MAX_BYTES,
): Promise<{ bytes: Buffer; isCut: boolean }> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  let limit: number | undefined;
  for await (const chunk of (body ?? []) as AsyncIterable<Uint8Array>) {
    chunks.push(chunk);
    size += chunk.length;
    if (size <= MAX_BYTES) continue;
    limit ??= limitFor(Buffer.concat(chunks, START_BYTES));
    if (size > limit) return { bytes: Buffer.concat(chunks, limit), isCut: true };
  }
  return { bytes: Buffer.concat(chunks), isCut: false };
}

/** Runs a request within a time limit, and puts its failures in plain words. */
export async function reaching<Value>(
  host: string,
  { signal, seconds }: Limits,
  act: (signal: AbortSignal) => Promise<Value>,
): Promise<Value> {
  const deadline = AbortSignal.timeout(Math.ceil(seconds * 1000));
  try {
    return await act(AbortSignal.any([signal, deadline]));
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof ProblemError) throw error;
    if (error instanceof ProxyError)
      throw new ProblemError(`${error.message}. Check the system's proxy settings, or HTTPS_PROXY and HTTP_PROXY.`);
    const cause = rootCause(error);
    const why = deadline.aborted
      ? `it took over ${plural(seconds, 'second')}`
      : (CAUSES[codeOf(cause) ?? ''] ?? messageOf(cause));
    const message = `Cannot read from ${host}: ${why}. Check the address, or try another source.`;
    const mayPass = !deadline.aborted && PASSING.includes(codeOf(cause) ?? '');
    throw mayPass ? new PassingProblem(message) : new ProblemError(message);
  }
}
