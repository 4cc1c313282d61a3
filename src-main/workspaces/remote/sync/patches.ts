import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import type { Change } from '../../../../src-shared/log/changes';
import { joinFields } from '../../../worktrees/git/git';
import { type GitPath, parentsOf } from '../../../worktrees/paths';
import type { Shipping } from '../../../worktrees/shipping';
import type { Session } from '../session/session';

const CHUNK_BYTES = 256 * 1024;

/** Returns a list of paths as `xargs -0` reads it. */
export function listOf(paths: Iterable<GitPath>): Buffer[] {
  return [Buffer.from(joinFields([...paths].map((path) => `./${path}`)), 'latin1')];
}

/** Sends the files from which patch.sh makes a change. Their paths begin with `stem`. */
export async function sendPatch(
  session: Session,
  shipping: Shipping,
  change: Change,
  stem: string,
  signal: AbortSignal,
): Promise<void> {
  const old = await shipping.pack(change, (archive) =>
    pipeline(
      archive,
      createGzip({ level: 3, chunkSize: CHUNK_BYTES }),
      (packed: AsyncIterable<Buffer>) => session.upload(`${stem}.tgz`, inLargeParts(packed)),
      { signal },
    ),
  );
  if (old.length === 0) return;
  await session.upload(`${stem}.old`, listOf(old));
  await session.upload(`${stem}.folders`, listOf([...new Set(old.flatMap(parentsOf))].sort().reverse()));
}

/** Each part costs the machine two processes. */
async function* inLargeParts(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let [held, size]: [Buffer[], number] = [[], 0];
  for await (const chunk of chunks) {
    held.push(chunk);
    if ((size += chunk.length) < CHUNK_BYTES) continue;
    yield Buffer.concat(held);
    [held, size] = [[], 0];
  }
  yield Buffer.concat(held);
}
