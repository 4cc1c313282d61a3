import { createHash } from 'node:crypto';
import { createReadStream, type BigIntStats } from 'node:fs';
import { readdir, readlink } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { logSwallowed } from '../../common/diagnostics';
import type { Edit, Version } from '../git/differences';
import { EXECUTABLE, LINK } from '../git/trees';
import { folded, speller } from '../letter-case';
import { isContent, isUnder, onDisk, parentsOf, prober, type GitPath } from '../paths';

/** An edit that was checked against the disk, with the file that it replaces as it was then. */
export interface Target extends Edit {
  stats: BigIntStats | undefined;
}

/** Whether the file or link at `path` is this version. For a null version, whether there is no file or link. */
export async function holds(path: Buffer, stats: BigIntStats | undefined, version: Version | null): Promise<boolean> {
  if (!version || !isContent(stats)) return !version && !isContent(stats);
  if (stats.isSymbolicLink() !== (version.mode === LINK)) return false;
  const isExecutable = (stats.mode & 0o100n) !== 0n;
  if (stats.isFile() && process.platform !== 'win32' && isExecutable !== (version.mode === EXECUTABLE)) return false;
  const hash = createHash('sha1');
  try {
    if (stats.isSymbolicLink()) {
      const target = await readlink(path, 'buffer');
      hash.update(`blob ${target.length}\0`).update(target);
    } else {
      await pipeline(createReadStream(path), hash.update(`blob ${stats.size}\0`), { end: false });
    }
  } catch (error) {
    logSwallowed('reading a file that is to be replaced', error);
    return false;
  }
  return hash.digest('hex') === version.id;
}

async function isEmptiedBy(root: string, folder: GitPath, removed: ReadonlySet<GitPath>): Promise<boolean> {
  for (const entry of await readdir(onDisk(root, folder), { encoding: 'latin1', withFileTypes: true })) {
    const path = `${folder}/${entry.name}`;
    if (!(entry.isDirectory() ? await isEmptiedBy(root, path, removed) : removed.has(path))) return false;
  }
  return true;
}

/** Checks edits against the disk. `targets` would replace exactly what they expect, and the rest are `blocked`. */
export async function inspect(
  root: string,
  edits: readonly Edit[],
  forbidden: ReadonlySet<GitPath>,
): Promise<{ targets: Target[]; blocked: Edit[] }> {
  const probe = prober(root);
  const removed = new Set(edits.filter(({ to }) => !to).map(({ path }) => path));
  const removedByCase = new Set([...removed].map(folded));
  const spell = speller(root);
  // Where letter case is ignored, a rename in case alone finds its own old file in the way.
  const isLeaving = (path: GitPath): boolean =>
    removed.has(path) || (removedByCase.has(folded(path)) && removed.has(spell(path) ?? path));
  const isFree = async (path: GitPath, stats: BigIntStats | undefined): Promise<boolean> => {
    if (!stats) return parentsOf(path).every((parent) => (probe(parent)?.isDirectory() ?? true) || isLeaving(parent));
    return stats.isDirectory() ? isEmptiedBy(root, spell(path) ?? path, removed) : isLeaving(path);
  };
  const targets: Target[] = [];
  const blocked: Edit[] = [];
  for (const edit of edits) {
    const { path, from } = edit;
    const stats = probe(path);
    const isClear =
      !isUnder(path, forbidden) && (await (from ? holds(onDisk(root, path), stats, from) : isFree(path, stats)));
    if (isClear) targets.push({ ...edit, stats: from ? stats : undefined });
    else blocked.push(edit);
  }
  return { targets, blocked };
}
