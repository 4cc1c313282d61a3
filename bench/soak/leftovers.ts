import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { Finding } from '../../e2e/folder-model/checks.ts';

export const LEFTOVERS = ['leftover processes', 'leftover descriptors', 'leftover worktrees'] as const;

/** Teardown takes a moment, so a thing counts as left over only if it is still there after this long. */
export async function requireGone(kind: (typeof LEFTOVERS)[number], look: () => string[]): Promise<void> {
  const deadline = Date.now() + 15_000;
  for (let left = look(); left.length > 0; left = look()) {
    if (Date.now() > deadline) throw new Finding(kind, left);
    await delay(50);
  }
}

/** A process may end, or be another user's, while it is being read. */
function orNothing(read: () => string): string {
  try {
    return read();
  } catch (error) {
    if (/^(ENOENT|ESRCH|EACCES|EPERM)$/.test((error as NodeJS.ErrnoException).code ?? '')) return '';
    throw error;
  }
}

/** The processes that have any of these words in their command line or their folder. */
export function processesWith(...words: string[]): string[] {
  return readdirSync('/proc')
    .filter((pid) => /^\d+$/.test(pid))
    .map((pid) =>
      [
        orNothing(() => readFileSync(`/proc/${pid}/cmdline`, 'utf8').replaceAll('\0', ' ')),
        orNothing(() => readlinkSync(`/proc/${pid}/cwd`)),
      ].join(' '),
    )
    .filter((about) => words.some((word) => about.includes(word)));
}

/** Terminals, pipes and files. Connections to the model server are kept alive on purpose. */
export function descriptorsOf(pid: number): string[] {
  const connections = readFileSync('/proc/net/tcp', 'utf8');
  return readdirSync(`/proc/${pid}/fd`)
    .map((fd) => orNothing(() => readlinkSync(`/proc/${pid}/fd/${fd}`)))
    .filter((target) => target && !connections.includes(` ${/^socket:\[(\d+)/.exec(target)?.[1]} `));
}
