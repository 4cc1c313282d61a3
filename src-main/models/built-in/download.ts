import { createHash } from 'node:crypto';
import { createReadStream, readdirSync, statSync } from 'node:fs';
import { mkdir, open, statfs } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { codeOf, ProblemError } from '../../../src-shared/problem';
import type { DownloadProgress } from '../../../src-shared/settings/models';
import { removeFile, renamePath } from '../../common/held-files';
import { isPassingStatus, PassingProblem, retryAfterMs, retrying } from '../../common/retrying';
import { causeOf } from '../requests/wire';
import { findOnHub, type RemoteFile } from './hub';

/** A download must not leave the disk too full for the log and the worktrees. */
const SPARE_BYTES = 500e6;
const SILENCE_MS = 60_000;
/** The pauses between tries that bring no new byte. Together they outlast a change of network or a router's restart. */
const PAUSES_MS = [1000, 2000, 4000, 8000, 15_000, 30_000];
/** The first request gets fewer tries, so that a user who is offline hears of it soon. */
const PAUSES_AT_START = 2;
/** The hub counts requests over five minutes. */
const LONGEST_WAIT_MS = 300_000;

interface Options {
  hub: string;
  repository: string;
  /** The file's final path. The file appears there only once it is whole and its checksum is right. */
  path: string;
  fetch: typeof fetch;
  signal: AbortSignal;
  pausesMs?: readonly number[];
  onProgress: (progress: Omit<DownloadProgress, 'id'>) => void;
}

/** Lists the parts left by earlier downloads. Each is named by its checksum, so that two versions are never joined. */
export function partsOf(path: string): string[] {
  if (!statSync(dirname(path), { throwIfNoEntry: false })) return [];
  return readdirSync(dirname(path))
    .filter((name) => name.startsWith(`${basename(path)}.`) && name.endsWith('.part'))
    .map((name) => join(dirname(path), name));
}

export function sizeOf(path: string): number {
  return statSync(path, { throwIfNoEntry: false })?.size ?? 0;
}

async function get({ hub, fetch }: Options, url: string, init: RequestInit): Promise<Response> {
  const response = await fetch(url, init);
  if (response.ok) return response;
  await response.body?.cancel();
  const message = `${new URL(hub).host} answered with HTTP ${response.status}. Try again later, or download a GGUF model yourself and choose the file.`;
  if (!isPassingStatus(response.status)) throw new ProblemError(message);
  throw new PassingProblem(message, retryAfterMs(response.headers.get('retry-after')));
}

function failureOf({ hub }: Options, error: unknown): ProblemError {
  if (error instanceof ProblemError) return error;
  const isFull = codeOf(error) === 'ENOSPC';
  const message = `The download from ${new URL(hub).host} failed (${causeOf(error)}). ${isFull ? 'Free some disk space' : 'Check your connection'}, then try again: it goes on where it stopped.`;
  return isFull ? new ProblemError(message) : new PassingProblem(message);
}

async function requireSpace(dir: string, bytes: number): Promise<void> {
  const { bavail, bsize } = await statfs(dir);
  if (bavail * bsize >= bytes + SPARE_BYTES) return;
  const gigabytes = (count: number): string => `${(count / 1e9).toFixed(1)} GB`;
  throw new ProblemError(
    `The download needs ${gigabytes(bytes + SPARE_BYTES)} of disk space in ${dir}, and ${gigabytes(bavail * bsize)} is free. Free some space, then try again.`,
  );
}

async function fetchRest(file: RemoteFile, part: string, options: Options): Promise<void> {
  const silence = new AbortController();
  using watchdog = setTimeout(() => silence.abort(new Error('the server went silent')), SILENCE_MS);
  const response = await get(options, file.url, {
    headers: { range: `bytes=${sizeOf(part)}-` },
    signal: AbortSignal.any([options.signal, silence.signal]),
  });
  // A server that ignores the range sends the whole file.
  await using output = await open(part, response.status === 206 ? 'a' : 'w');
  let bytes = sizeOf(part);
  for await (const chunk of (response.body ?? []) as AsyncIterable<Uint8Array>) {
    watchdog.refresh();
    await output.appendFile(chunk);
    bytes += chunk.length;
    if (bytes > file.bytes) return;
    options.onProgress({ phase: 'downloading', bytes, total: file.bytes });
  }
  if (bytes < file.bytes) throw new Error('the connection closed early');
}

async function verify(file: RemoteFile, part: string, { signal, onProgress }: Options): Promise<void> {
  const hash = createHash('sha256');
  let bytes = 0;
  for await (const chunk of createReadStream(part, { signal, highWaterMark: 1 << 20 }) as AsyncIterable<Buffer>) {
    hash.update(chunk);
    onProgress({ phase: 'checking', bytes: (bytes += chunk.length), total: file.bytes });
  }
  if (hash.digest('hex') === file.sha256) return;
  await removeFile(part);
  throw new ProblemError('The download does not match its checksum, so it was deleted. Download it again.');
}

async function transfer(options: Options): Promise<void> {
  const { hub, repository, path, signal, pausesMs = PAUSES_MS } = options;
  const patience = { pausesMs, longestMs: LONGEST_WAIT_MS, signal };
  const ask = (url: string): Promise<Response> =>
    get(options, url, { signal: AbortSignal.any([signal, AbortSignal.timeout(SILENCE_MS)]) }).catch(
      (error: unknown) => {
        throw failureOf(options, error);
      },
    );
  const file = await retrying(() => findOnHub(hub, repository, ask), {
    ...patience,
    pausesMs: pausesMs.slice(0, PAUSES_AT_START),
  });
  const part = `${path}.${file.sha256}.part`;
  await mkdir(dirname(path), { recursive: true });
  for (const stale of partsOf(path)) if (stale !== part) await removeFile(stale);
  await requireSpace(dirname(path), file.bytes - sizeOf(part));

  while (sizeOf(part) < file.bytes) {
    const most = sizeOf(part);
    // A try that got further starts the count of tries again.
    const advance = (): Promise<void> =>
      fetchRest(file, part, options).catch((error: unknown) => {
        if (signal.aborted || sizeOf(part) <= most) throw failureOf(options, error);
      });
    await retrying(advance, patience);
  }
  await verify(file, part, options);
  await renamePath(part, path);
}

/** Downloads a model, resuming any earlier part. Returns false if it was cancelled, and keeps what has arrived. */
export async function download(options: Options): Promise<boolean> {
  try {
    await transfer(options);
    return true;
  } catch (error) {
    if (options.signal.aborted) return false;
    throw failureOf(options, error);
  }
}
