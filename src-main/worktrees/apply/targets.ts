import { createHash } from 'node:crypto';
import { createReadStream, type BigIntStats } from 'node:fs';
import { readdir, readlink } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { logSwallowed } from '../../common/diagnostics';
import { isHeld, whenReleased } from '../../common/held-files';
import { isFinderFile } from '../../common/path-names';
import type { Platform } from '../../common/platform';
import type { Edit, Version } from '../git/differences';
import { EXECUTABLE, LINK } from '../git/trees';
import { folded, speller } from '../letter-case';
import { composed, isContent, isUnder, onDisk, parentsOf, prober, type GitPath } from '../paths';
import type { Store } from '../store/store';
import { refusalOf } from './refusals';

/** An edit that was checked against the disk, with the file that it replaces as it was then. */
export interface Target extends Edit {
  stats: BigIntStats | undefined;
}

async function idOf(path: Buffer, stats: BigIntStats, platform: Platform): Promise<string> {
  const hash = createHash('sha1');
  if (stats.isSymbolicLink()) {
    const written = await readlink(path, 'latin1');
    // Git for Windows stores a link's target with forward slashes.
    const target = platform === 'win32' ? written.replaceAll('\\', '/') : written;
    hash.update(`blob ${target.length}\0${target}`, 'latin1');
  } else {
    await pipeline(createReadStream(path), hash.update(`blob ${stats.size}\0`), { end: false });
  }
  return hash.digest('hex');
}

/**
 * Whether the file or link at `path` is this version. For a null version, whether there is no file or link. It throws
 * if another program keeps the file locked, since to take that for a change would leave a landing half taken back.
 */
export async function holds(
  { hasModes, home: { platform } }: Store,
  path: Buffer,
  stats: BigIntStats | undefined,
  version: Version | null,
): Promise<boolean> {
  if (!version || !isContent(stats)) return !version && !isContent(stats);
  if (stats.isSymbolicLink() !== (version.mode === LINK)) return false;
  const isExecutable = (stats.mode & 0o100n) !== 0n;
  if (stats.isFile() && hasModes && isExecutable !== (version.mode === EXECUTABLE)) return false;
  try {
    return (await whenReleased(() => idOf(path, stats, platform), platform)) === version.id;
  } catch (error) {
    if (isHeld(error, platform)) throw error;
    logSwallowed('reading a file that is to be replaced', error);
    return false;
  }
}

async function isEmptiedBy(root: string, folder: GitPath, goes: (path: GitPath) => boolean): Promise<boolean> {
  for (const entry of await readdir(onDisk(root, folder), { encoding: 'latin1', withFileTypes: true })) {
    const path = `${folder}/${entry.name}`;
    if (!(entry.isDirectory() ? await isEmptiedBy(root, path, goes) : goes(path))) return false;
  }
  return true;
}

/** Checks edits against the disk. `targets` would replace exactly what they expect, and the rest are `blocked`. */
export async function inspect(
  store: Store,
  root: string,
  edits: readonly Edit[],
  forbidden: ReadonlySet<GitPath>,
): Promise<{ targets: Target[]; blocked: Edit[] }> {
  const { platform } = store.home;
  const probe = prober(root);
  const removed = new Set(edits.filter(({ to }) => !to).map(({ path }) => path));
  const removedByCase = new Set([...removed].map(folded));
  const spell = speller(root);
  // Where letter case is ignored, a rename in case alone finds its own old file in the way.
  const isLeaving = (path: GitPath): boolean =>
    removed.has(path) || (removedByCase.has(folded(path)) && removed.has(spell(path) ?? path));
  const goes = (path: GitPath): boolean =>
    removed.has(composed(root, path)) || (platform === 'darwin' && isFinderFile(path));
  const isFree = async (path: GitPath, stats: BigIntStats | undefined): Promise<boolean> => {
    if (!stats) return parentsOf(path).every((parent) => (probe(parent)?.isDirectory() ?? true) || isLeaving(parent));
    return stats.isDirectory() ? isEmptiedBy(root, spell(path) ?? path, goes) : isLeaving(path);
  };
  const targets: Target[] = [];
  const blocked: Edit[] = [];
  for (const edit of edits) {
    const { path, from } = edit;
    const stats = probe(path);
    const check = (): Promise<boolean> => (from ? holds(store, onDisk(root, path), stats, from) : isFree(path, stats));
    const isClear =
      !isUnder(path, forbidden) &&
      (await check().catch((error: unknown) => {
        throw refusalOf(error, path, platform);
      }));
    if (isClear) targets.push({ ...edit, stats: from ? stats : undefined });
    else blocked.push(edit);
  }
  return { targets, blocked };
}
