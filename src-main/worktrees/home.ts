import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { removeFileSync } from '../common/held-files';
import type { Platform } from '../common/platform';
import { realPath } from '../common/real-path';
import { within } from '../common/within';
import { tryLock } from '../storage/file-lock';
import { namesIn } from './files';
import { FolderLock } from './folder-lock';
import { keyOf, toBytes, type GitPath } from './paths';

export interface FolderLocks {
  /** This lock is held for a whole landing, its check included. */
  readonly queue: FolderLock;
  /** This lock is held while the files are read or written, so that no snapshot sees half a landing. */
  readonly files: FolderLock;
}

/** Returns the folder that holds the worktree of each conversation that has a branch. */
export function branchesFolder(home: string): string {
  return join(home, 'branches');
}

/** The stores and worktrees in Muster's home, and the lock by which other processes see that this one is alive. */
export class Home implements Disposable {
  readonly dir: string;
  readonly platform: Platform;
  readonly stores: string;
  readonly worktrees: string;
  readonly pendingLandings: string;
  /** Ends the work that nobody needs finished when the app quits: warming, and a project's snapshot. */
  readonly closing = new AbortController();
  /** Ends even the git commands of a landing. Only a home that is about to be removed can afford that. */
  readonly abandon: AbortSignal | undefined;
  /** Waits until the events that have been logged are on the disk. */
  readonly syncLog: () => Promise<void>;
  readonly #locks: string;
  readonly #folders = new Map<string, FolderLocks>();
  #presence: { id: string; lock: Disposable | null } | undefined;

  constructor(
    dir: string,
    platform: Platform,
    syncLog = (): Promise<void> => Promise.resolve(),
    abandon?: AbortSignal,
  ) {
    this.abandon = abandon;
    this.platform = platform;
    this.syncLog = syncLog;
    this.dir = realPath(dir);
    this.stores = join(this.dir, 'stores');
    this.worktrees = join(this.dir, 'worktrees');
    this.pendingLandings = join(this.stores, 'journal');
    this.#locks = join(this.stores, 'locks');
  }

  /** Makes the folders, and returns the name under which other processes can see that this one lives. */
  enter(): string {
    if (!this.#presence) {
      for (const dir of [this.pendingLandings, this.worktrees]) mkdirSync(dir, { recursive: true, mode: 0o700 });
      const id = randomUUID();
      this.#presence = { id, lock: tryLock(this.lockFile(`process-${id}`)) };
    }
    return this.#presence.id;
  }

  isOtherLiveProcess(id: string): boolean {
    const file = this.lockFile(`process-${id}`);
    if (id === this.#presence?.id || !existsSync(file)) return false;
    using lock = tryLock(file);
    return lock === null;
  }

  lockFile(name: string): string {
    return join(this.#locks, name);
  }

  /** Returns a root's locks. Two projects in one repository share a root, and so share these locks. */
  locksOf(root: string): FolderLocks {
    const key = keyOf(root);
    const locks = this.#folders.get(key) ?? {
      queue: new FolderLock(this.lockFile(`queue-${key}`)),
      files: new FolderLock(this.lockFile(`files-${key}`)),
    };
    this.#folders.set(key, locks);
    return locks;
  }

  /** The paths under `root` that are the home's own, which no snapshot reads and no landing writes. */
  pathsIn(root: string): Set<GitPath> {
    const way = within(root, this.dir);
    return new Set(way ? [toBytes(way)] : []);
  }

  storeKeys(): string[] {
    return namesIn(this.stores).filter((name) => /^[0-9a-f]{16}$/.test(name));
  }

  [Symbol.dispose](): void {
    if (!this.#presence) return;
    // A mark that stays tells the next process that this one did not end in good order.
    for (const key of this.storeKeys()) removeFileSync(join(this.stores, key, 'users', this.#presence.id));
    this.#presence.lock?.[Symbol.dispose]();
    removeFileSync(this.lockFile(`process-${this.#presence.id}`));
  }
}
