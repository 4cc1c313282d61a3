import { createHash } from 'node:crypto';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { removePath } from '../held-files.js';
import { ROOT, say } from '../process.js';

/** A lock this old counts as abandoned, since a dead owner's process id may be reused. No set-up takes this long. */
const LONGEST_HOLD_MS = 30 * 60_000;

function isAbandoned(path) {
  try {
    const owner = Number(readFileSync(path, 'utf8'));
    if (owner) process.kill(owner, 0);
    return Date.now() - statSync(path).mtimeMs > LONGEST_HOLD_MS;
  } catch (error) {
    return error.code !== 'ENOENT';
  }
}

/** Runs `work` under a lock file, because two commands that start together must not both install or build. */
export async function exclusively(work, name = ROOT) {
  const hash = createHash('sha256').update(`${process.getuid?.()} ${name}`).digest('hex');
  const path = join(tmpdir(), `muster-set-up-${hash.slice(0, 16)}.lock`);
  for (let tries = 0; ; tries++) {
    try {
      writeFileSync(path, String(process.pid), { flag: 'wx' });
      break;
    } catch (error) {
      if (error.code !== 'EEXIST') throw error;
    }
    if (tries === 5) say('Waiting for another set-up to finish…');
    if (isAbandoned(path)) removePath(path);
    else await delay(200);
  }
  try {
    return await work();
  } finally {
    removePath(path);
  }
}
