import { mkdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { logSwallowed } from '../../common/diagnostics';
import { namesIn, randomName, removeAll } from '../files';
import { keyOf, prober, toBytes } from '../paths';
import { LIMITS, poolRoom } from '../snapshots/size-limits';
import type { Store } from '../store/store';

/** A worktree's own copy of a dependency folder. */
export interface OwnCopy {
  /** The path leads from the root. */
  path: string;
  /** When the copy was finished. A file that has changed since is the run's. */
  at: number;
  /** The room that it takes on the disk. */
  bytes: number;
}

interface Spare extends Omit<OwnCopy, 'path'> {
  dir: string;
  key: string;
}

/**
 * The copies of a project's dependency folders that runs have finished with. Bringing one up to date is much quicker
 * than a new copy. All that is known of a spare is in its name, so one rename adds or takes it, whichever process asks.
 */
export class Spares {
  readonly #dir: string;

  constructor({ home, key }: Store) {
    this.#dir = join(home.worktrees, key, 'spares');
  }

  /** Moves the newest spare of a folder into a worktree, and returns when it was copied. */
  take(root: string, path: string): number | undefined {
    mkdirSync(this.#dir, { recursive: true });
    const fitting = this.#all().filter(({ key }) => key === keyOf(path));
    return fitting.sort((a, b) => b.at - a.at).find(({ dir }) => moved(dir, join(root, path)))?.at;
  }

  /** Takes the copies out of a worktree whose processes have ended, as far as there is room. One of each always fits. */
  keep(root: string, copies: readonly OwnCopy[]): void {
    // The run may have put a link in place of a folder, or on the way to it.
    const probe = prober(root);
    for (const { path, at, bytes } of copies.filter((copy) => probe(toBytes(copy.path))?.isDirectory())) {
      const all = this.#all();
      const alike = all.filter(({ key }) => key === keyOf(path)).length;
      const total = all.reduce((sum, spare) => sum + spare.bytes, bytes);
      if (alike === 0 || (alike < LIMITS.poolFolders && total <= poolRoom(root)))
        moved(join(root, path), join(this.#dir, [keyOf(path), at, bytes, randomName()].join('-')));
    }
  }

  async removeOlderThan(time: number): Promise<void> {
    for (const { dir, at } of this.#all()) {
      // Under this name no run takes it, and if deleting it is cut short, it is the oldest of all.
      const doomed = join(this.#dir, `gone-0-0-${randomName()}`);
      if (!(at >= time) && moved(dir, doomed))
        await removeAll(doomed).catch((error: unknown) => logSwallowed('deleting spare dependencies', error));
    }
  }

  #all(): Spare[] {
    return namesIn(this.#dir).map((name) => {
      const [key = '', at, bytes] = name.split('-');
      return { dir: join(this.#dir, name), key, at: Number(at), bytes: Number(bytes) || 0 };
    });
  }
}

/** Another process may have been quicker, or a scanner may hold a file. Either costs only a new copy. */
function moved(from: string, to: string): boolean {
  try {
    renameSync(from, to);
    return true;
  } catch (error) {
    logSwallowed('moving spare dependencies', error);
    return false;
  }
}
