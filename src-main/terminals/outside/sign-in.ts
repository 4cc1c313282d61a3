import {
  type BigIntStats,
  copyFileSync,
  linkSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  renameSync,
  rmSync,
  symlinkSync,
  watch,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { codeOf, messageOf, ProblemError } from '../../../src-shared/problem';
import { logSwallowed } from '../../common/diagnostics';
import { existingPath } from '../paths';

/** The sign-ins that running agents use, by the real path of the user's file. */
const inUse = new Map<string, SharedSignIn>();

/** An agent's use of a sign-in. Disposing of it, once the agent has ended, saves the last renewal. */
export interface LentSignIn extends Disposable {
  /** The folder that the agent must be able to write to. */
  writable: string;
  /** The folder in it that holds the file, and the locks that agents take beside it. */
  dir: string;
}

/** Makes `link`, which must not exist, lead to the user's sign-in file `real`. `scratch` is a folder of this process's that no agent sees. */
export function lendSignIn(real: string, link: string, scratch: string): LentSignIn {
  try {
    const shared = inUse.get(real) ?? share(real, basename(link), scratch);
    inUse.set(real, shared);
    return shared.lend(link);
  } catch (error) {
    throw new ProblemError(
      `The sandbox cannot give the agent its sign-in, ${real} (${messageOf(error)}). That must be a file of yours, on a disk that has hard links.`,
    );
  }
}

function share(real: string, name: string, scratch: string): SharedSignIn {
  try {
    return new SharedSignIn(real, name, scratch, scratch);
  } catch (error) {
    if (codeOf(error) !== 'EXDEV') throw error;
    // A hard link cannot cross from one disk to another.
    return new SharedSignIn(real, name, scratch, dirname(real));
  }
}

/**
 * Lets agents renew a sign-in although they cannot write to its folder. A mount of the file would refuse a rename over
 * it, and go stale after the user's. Agents therefore get a hard link in a folder of its own, and whenever either side
 * replaces its file, the other side is linked to the new one. Muster never reads the file.
 */
class SharedSignIn {
  readonly #real: string;
  readonly #scratch: string;
  readonly #top: string;
  readonly #file: string;
  readonly #cleanup = new DisposableStack();
  /** Each path at which an agent may put a renewed file, with the inode that was last seen there. */
  readonly #seen = new Map<string, bigint | undefined>();

  constructor(real: string, name: string, scratch: string, parent: string) {
    using cleanup = new DisposableStack();
    this.#real = real;
    this.#scratch = scratch;
    this.#top = cleanup.adopt(mkdtempSync(join(parent, '.muster-sign-in-')), removeEntry);
    // Claude Code also takes a lock beside the folder, so the folder above is writable too.
    this.#file = join(this.#top, 'writable', 'files', name);
    mkdirSync(dirname(this.#file), { recursive: true, mode: 0o700 });
    this.#offer();
    for (const path of [real, this.#file]) cleanup.use(watchFile(path, () => this.#reconcile()));
    this.#cleanup.use(cleanup.move());
  }

  lend(link: string): LentSignIn {
    this.#reconcile();
    symlinkSync(this.#file, link);
    const lent = new DisposableStack();
    lent.use(watchFile(link, () => this.#reconcile()));
    // An agent that does not follow links renames its new file over the link itself.
    this.#seen.set(link, undefined);
    lent.defer(() => {
      this.#reconcile();
      this.#seen.delete(link);
      if (this.#seen.size > 1) return;
      inUse.delete(this.#real);
      this.#cleanup.dispose();
    });
    const dir = dirname(this.#file);
    return { writable: dirname(dir), dir, [Symbol.dispose]: () => lent.dispose() };
  }

  #reconcile(): void {
    try {
      const users = fileAt(this.#real);
      // The user's own change wins, so that signing out or changing the account is never undone.
      const isUnchanged = users !== null && users.ino === this.#seen.get(this.#file);
      for (const [path, seen] of this.#seen) {
        const found = fileAt(path);
        if (!found || found.ino === seen) continue;
        if (isUnchanged && found.size === 0n) return;
        if (isUnchanged) this.#replace(this.#real, path, found);
        this.#seen.set(path, found.ino);
      }
      this.#offer();
    } catch (error) {
      logSwallowed('passing on a sign-in', error);
    }
  }

  /** Links the agents' file to the user's, or removes it if the user has signed out. */
  #offer(): void {
    const users = fileAt(this.#real);
    if (!isReached(this.#file)) return;
    const offered = fileAt(this.#file)?.ino;
    // A file that has not been seen yet is a renewal of this very moment, which the next event passes on.
    const isStale = offered === undefined || (offered !== users?.ino && offered === this.#seen.get(this.#file));
    if (!users) removeEntry(this.#file);
    else if (isStale) this.#replace(this.#file, this.#real, users);
    this.#seen.set(this.#file, users?.ino);
  }

  /** Puts a hard link to `source` in the place of `target`, unless `source` has been swapped since it was looked at. */
  #replace(target: string, source: string, { ino }: BigIntStats): void {
    const isOnUsersDisk = source === this.#real || source === this.#file;
    const staged = join(isOnUsersDisk ? this.#top : this.#scratch, 'staged');
    removeEntry(staged);
    linkSync(source, staged);
    if (fileAt(staged)?.ino === ino) moveFile(staged, target);
  }
}

/** Replaces a file in one step, even from another disk. */
export function moveFile(from: string, to: string): void {
  try {
    renameSync(from, to);
  } catch (error) {
    if (codeOf(error) !== 'EXDEV') throw error;
    const beside = `${to}.${process.pid}.tmp`;
    copyFileSync(from, beside);
    renameSync(beside, to);
    rmSync(from);
  }
}

/** Reports each change of a file, also when another file takes its place. */
export function watchFile(path: string, onChange: () => void): Disposable {
  const watcher = watch(dirname(path), { persistent: false }, (_event, name) => {
    if (name === null || name === basename(path)) onChange();
  });
  watcher.on('error', (error) => logSwallowed('watching a sign-in', error));
  return { [Symbol.dispose]: () => watcher.close() };
}

/** Whether no link is on the way to a path. An agent could plant one, to lead this process to any file of the user's. */
function isReached(path: string): boolean {
  return existingPath(dirname(path)) === dirname(path);
}

/** Describes the plain file at a path that holds no links, or returns null. */
export function fileAt(path: string): BigIntStats | null {
  const found = isReached(path) ? lstatSync(path, { bigint: true, throwIfNoEntry: false }) : undefined;
  return found?.isFile() ? found : null;
}

/** Removes what is at a path, unless a link is on the way to it. Never throws. */
export function removeEntry(path: string): void {
  try {
    if (isReached(path)) rmSync(path, { recursive: true, force: true });
  } catch (error) {
    logSwallowed('removing the link to a sign-in', error);
  }
}
