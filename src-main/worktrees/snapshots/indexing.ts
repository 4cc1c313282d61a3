import { accessSync, constants } from 'node:fs';
import { copyFile } from 'node:fs/promises';
import { join } from 'node:path';
import { codeOf, ProblemError } from '../../../src-shared/problem';
import { isHeld, removeFile } from '../../common/held-files';
import { paced, pacedEach } from '../../common/pacing';
import { whyUnfit } from '../../common/path-names';
import type { Platform } from '../../common/platform';
import { fields, joinFields, linesOf } from '../git/git';
import { isContent, onDisk, prober, stampOf, statOf, type GitPath } from '../paths';
import { hasSoundChecksum } from '../store/object-files';
import type { Store, Tracked } from '../store/store';
import { heldAmong, HeldFiles, stillHeld } from './held';
import { LIMITS, tooLarge } from './size-limits';

/** From this many files on, one pack is quicker to write and to check out than an object file each. */
export const PACK_FROM = 500;
const FEW_BYTES = 16 * 1024 ** 2;
/** Git's search for duplicates within a pack that it is writing takes quadratic time. */
export const BATCH = 10_000;
/** A file that was written this recently may be written again while git reads it. */
const UNSTEADY_MS = 10_000;
/** How many copies of such files are on the disk at once. */
const COPIES = 200;

export interface Scan {
  indexed: Set<GitPath>;
  /** These files are in the index, and are different or gone on disk. */
  changed: GitPath[];
  /** A nested repository is one entry that ends in a slash. */
  untracked: GitPath[];
  ignored: GitPath[];
  wasDenied: boolean;
}

/** Removes the project's index if it is damaged, which git would not always notice. The next snapshot makes it anew. */
export async function dropIfDamaged({ index }: Tracked): Promise<void> {
  const stamp = stampOf(statOf(index));
  // A snapshot may have replaced the index meanwhile.
  if (stamp && !(await hasSoundChecksum(index)) && stampOf(statOf(index)) === stamp) await removeFile(index);
}

/** Compares a worktree with its index in one process, and finds what is new by a file of ignore rules. */
export async function scan(store: Store, on: Tracked, excludesFile: string): Promise<Scan> {
  const others = ['--untracked-files=all', '--ignored=matching'];
  const { stdout, stderr } = await store.git(['status', '--porcelain', '-z', '--no-renames', ...others], {
    on,
    // A worktree's index is refreshed by its next checkout.
    env: { GIT_OPTIONAL_LOCKS: '0' },
    config: { 'core.excludesFile': excludesFile },
  });
  const found: Scan = {
    indexed: new Set(),
    changed: [],
    untracked: [],
    ignored: [],
    wasDenied: stderr.includes('denied'),
  };
  // The store's HEAD never has a commit, so every file in the index is listed, as added.
  for (const field of fields(stdout)) {
    const path = field.slice(3);
    if (field.startsWith('?')) found.untracked.push(path);
    else if (field.startsWith('!')) found.ignored.push(path);
    else {
      found.indexed.add(path);
      if (field[1] !== ' ') found.changed.push(path);
    }
  }
  return found;
}

/** The files of an index that may be different or gone on disk, to judge by their times and sizes. */
export async function touchedFiles(store: Store, on: Tracked): Promise<GitPath[]> {
  return [...fields((await store.git(['diff-files', '-z', '--name-only'], { on })).stdout)];
}

/** Has git note the new times of the files whose bytes are as the index has them. */
export async function refreshIndex(store: Store, on: Tracked, signal?: AbortSignal): Promise<void> {
  await store.git(['update-index', '-q', '--refresh'], { on, exitCodes: [0, 1], signal });
}

/** Whether these files are so few and small that it costs little to take them in again. */
export function isFew(root: string, paths: readonly GitPath[]): boolean {
  const add = (bytes: number, path: GitPath): number => bytes + Number(statOf(onDisk(root, path))?.size ?? 0);
  return paths.length < PACK_FROM && paths.reduce(add, 0) < FEW_BYTES;
}

export function isReadable(path: Buffer): boolean {
  try {
    accessSync(path, constants.R_OK);
    return true;
  } catch {
    return false;
  }
}

interface Update {
  /** These paths are indexed as they are on disk. A path that is gone, forbidden or not a file is dropped. */
  refresh: Iterable<GitPath>;
  drop?: readonly GitPath[];
  indexed?: Pick<ReadonlySet<GitPath>, 'has'>;
  isTracked?(path: GitPath): boolean;
  /** Collects the files that another program has locked, whose entries stay as they are. Without it, they are an error. */
  held?: Set<GitPath> | undefined;
  signal?: AbortSignal;
}

interface Plan {
  /** The files to take in, in order. */
  paths: GitPath[];
  drop: GitPath[];
}

/** Throws if there is too much to take in. It reads no file. */
export async function planUpdate(root: string, update: Update, platform: Platform): Promise<Plan> {
  const canRead = (path: GitPath): boolean => platform === 'win32' || isReadable(onDisk(root, path));
  const probe = prober(root);
  const sizes = new Map<GitPath, number>();
  const drop = [...(update.drop ?? [])];
  let bytes = 0;
  let untrackedBytes = 0;
  await pacedEach(update.refresh, (path) => {
    const stats = probe(path);
    if (isContent(stats) && (stats.isSymbolicLink() || canRead(path)) && !whyUnfit(path, platform)) {
      sizes.set(path, Number(stats.size));
      bytes += Number(stats.size);
      if (!update.isTracked?.(path)) untrackedBytes += Number(stats.size);
    } else if (update.indexed?.has(path)) drop.push(path);
  });
  if (bytes > LIMITS.bytes || untrackedBytes > LIMITS.untrackedBytes) throw tooLarge(root, 'bytes', sizes);
  return { paths: [...sizes.keys()].sort(), drop };
}

/** Takes files in as they lie on disk. It fails if one changes while git reads it. */
export async function addToIndex(
  store: Store,
  on: Tracked,
  paths: readonly GitPath[],
  { isPacked, signal }: { isPacked: boolean; signal: AbortSignal | undefined },
): Promise<void> {
  for (let start = 0; start < paths.length; start += BATCH) {
    await store.git(['update-index', '--add', '--remove', '--replace', '-z', '--stdin'], {
      on,
      signal,
      input: joinFields(paths.slice(start, start + BATCH)),
      config: isPacked ? { 'core.bigFileThreshold': '1' } : {},
    });
  }
}

/** Takes files in by way of copies, which hold still while git reads them. Returns those that are locked. */
async function addCopies(
  store: Store,
  on: Tracked,
  paths: readonly GitPath[],
  signal?: AbortSignal,
): Promise<GitPath[]> {
  await using folder = await store.temporaryFolder();
  const copies: { path: GitPath; mode: string; name: string }[] = [];
  const gone: string[] = [];
  const held: GitPath[] = [];
  for (const path of paths) {
    const name = String(copies.length);
    try {
      await copyFile(onDisk(on.root, path), join(folder.path, name), constants.COPYFILE_FICLONE);
      const isExecutable = store.hasModes && (Number(statOf(join(folder.path, name))?.mode) & 0o100) !== 0;
      copies.push({ path, name, mode: isExecutable ? '100755' : '100644' });
    } catch (error) {
      if (isHeld(error, store.home.platform)) held.push(path);
      else if (codeOf(error) === 'ENOENT') gone.push(`0 ${'0'.repeat(40)}\t${path}`);
      else throw error;
    }
  }
  const there = { root: folder.path, index: on.index };
  const names = copies.map(({ name }) => name);
  const ids = linesOf(await store.git(['hash-object', '-w', '--no-filters', '--', ...names], { on: there, signal }));
  const entries = copies.map(({ path, mode }, position) => `${mode} ${ids[position]}\t${path}`);
  await store.git(['update-index', '-z', '--index-info'], { on, input: joinFields([...entries, ...gone]) });
  return held;
}

/** Brings paths of an index up to date, and says whether there was anything to do. */
export async function updateIndex(store: Store, on: Tracked, update: Update): Promise<boolean> {
  const { platform } = store.home;
  const refresh = new Set(update.refresh);
  const { signal } = update;
  const passOver = (held: readonly GitPath[]): void => {
    if (held.length > 0 && !update.held) throw new HeldFiles(held);
    for (const path of held) {
      update.held?.add(path);
      refresh.delete(path);
    }
  };
  /** The files that were written since `copiedSince` are read through copies. */
  const tryUpdate = async (copiedSince?: number): Promise<boolean> => {
    if (copiedSince !== undefined) {
      // Waiting would slow every snapshot for as long as a program keeps its file, so only those that need it wait.
      const held = await heldAmong(on.root, [...refresh], platform);
      passOver(update.held ? held : await stillHeld(on.root, held, platform));
    }
    const { paths, drop } = await planUpdate(on.root, { ...update, refresh }, platform);
    if (drop.length > 0)
      await store.git(['update-index', '--force-remove', '-z', '--stdin'], { on, input: joinFields(drop) });
    const direct: GitPath[] = [];
    const copied: GitPath[] = [];
    for (const path of paths) {
      const stats = copiedSince === undefined ? undefined : await paced(() => statOf(onDisk(on.root, path)));
      (stats?.isFile() && stats.ctimeMs >= (copiedSince ?? 0) ? copied : direct).push(path);
    }
    await addToIndex(store, on, direct, { isPacked: direct.length >= PACK_FROM, signal });
    for (let start = 0; start < copied.length; start += COPIES)
      passOver(await addCopies(store, on, copied.slice(start, start + COPIES), signal));
    // A try that failed may have made a part of the update.
    return drop.length + paths.length > 0 || copiedSince !== undefined;
  };
  // Git gives up on a file that changes while it reads, as a database does. One that is written through a memory map
  // may not show it in its times, so the last try copies every file.
  for (const copiedSince of [undefined, Date.now() - UNSTEADY_MS]) {
    try {
      return await tryUpdate(copiedSince);
    } catch (error) {
      if (!(error instanceof ProblemError) || error.fix || error instanceof HeldFiles) throw error;
    }
  }
  return tryUpdate(0);
}
