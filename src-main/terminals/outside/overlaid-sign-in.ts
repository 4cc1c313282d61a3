import { lstatSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { logSwallowed } from '../../common/diagnostics';
import { remountOverlays } from '../sandboxes/keeper';
import { fileAt, moveFile, watchFile } from './sign-in';

const MOST_REMOUNTS = 50;
const BETWEEN_REMOUNTS_MS = 100;

interface Overlaid {
  /** The user's file, and the place where the agent's new one appears. */
  real: string;
  upper: string;
  /** The folder of the agent's mounts, whose file `pid` names a process in their namespace, and the file's path there. */
  table: string;
  shown: string;
}

/**
 * Lets an agent renew a sign-in that it sees through an overlay. Its new file is moved over the user's at once, and the
 * overlay is made to show the user's file anew, whoever has replaced it.
 */
export function followSignIn(signIn: Overlaid): Disposable {
  const { real, upper, table } = signIn;
  const ended = new AbortController();
  const refresh = (): void =>
    void showAnew(signIn, ended.signal).catch((error: unknown) => logSwallowed('showing a renewed sign-in', error));
  const save = (): void => {
    try {
      // A user who has signed out stays signed out.
      if (!fileAt(upper)?.size || !fileAt(real)) return;
      // The file is checked again once it is out of the agent's reach.
      const staged = join(table, 'staged');
      renameSync(upper, staged);
      if (fileAt(staged)) moveFile(staged, real);
    } catch (error) {
      logSwallowed('saving a renewed sign-in', error);
    }
  };
  using following = new DisposableStack();
  following.defer(() => ended.abort());
  following.defer(save);
  following.use(watchFile(upper, save));
  following.use(watchFile(real, refresh));
  return following.move();
}

/** A remount leaves out a file that is open at that moment, so it is repeated until the overlay has the user's file. */
async function showAnew({ real, table, shown }: Overlaid, signal: AbortSignal): Promise<void> {
  const pid = readFileSync(join(table, 'pid'), 'utf8').trim();
  const versionOf = (path: string): string => {
    const found = lstatSync(path, { bigint: true, throwIfNoEntry: false });
    return found ? `${found.mtimeNs} ${found.size} ${found.nlink}` : '';
  };
  for (let count = 0; count < MOST_REMOUNTS && !signal.aborted; count++) {
    await remountOverlays(pid, table);
    if (signal.aborted || versionOf(`/proc/${pid}/root${shown}`) === versionOf(real)) return;
    await delay(BETWEEN_REMOUNTS_MS, null, { ref: false });
  }
}
