import { hash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, renameSync, rmdirSync, writeFileSync } from 'node:fs';
import { open, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { streamBlobs, type Parts } from './blobs';
import type { Edit, Version } from './differences';
import { MARKER, SET_ASIDE } from './merge';
import { forEachPaced } from './pacing';
import { onDisk, parentsOf, prober, stampOf, statOf, toBytes, type GitPath, type Place } from './paths';
import type { Store } from './store';
import type { Target } from './targets';
import { EXECUTABLE, LINK } from './trees';

/** A landing's new files wait in such a folder inside the project, since a rename cannot cross file systems. */
export const STAGE_PREFIX = '.muster-landing-';

/** A file changed between its check and its turn to be replaced. The message is its path. */
export class ChangedMeanwhile extends Error {}

/** An edit's new file waits here until it is applied. A file that an edit deletes is moved here. */
function stagedPath(stage: string, { path }: Edit): string {
  return join(stage, hash('sha1', path));
}

/** Each edit is one rename out of the stage or into it, so the stage itself records how far a landing got. */
export function wasSwapped(stage: string, edit: Edit): boolean {
  return (statOf(stagedPath(stage, edit)) === undefined) === (edit.to !== null);
}

/** Git holds no permissions but "executable", so the store notes which deleted files only their owner could read. */
function privateNote(store: Store, { id }: Version): string {
  return join(store.dir, 'private', id);
}

/** Writes one new file, and says whether it holds a conflict marker of ours. */
async function stageFile(
  store: Store,
  path: string,
  { from, stats }: Target,
  to: Version,
  parts: Parts,
): Promise<boolean> {
  if (to.mode === LINK) {
    await symlink(Buffer.concat(await Array.fromAsync(parts)), path);
    return false;
  }
  const allowed = existsSync(privateNote(store, to)) ? 0o700 : 0o777;
  await using file = await open(path, 'wx', allowed & (to.mode === EXECUTABLE ? 0o777 : 0o666));
  if (stats?.isFile()) {
    const old = Number(stats.mode) & 0o777;
    await file.chmod(from?.mode === to.mode ? old : to.mode === EXECUTABLE ? old | ((old & 0o444) >> 2) : old & 0o666);
    // Only root may give a file away, and for others it is already theirs.
    await file.chown(Number(stats.uid), Number(stats.gid)).catch(() => {});
  }
  let tail = '';
  let isMarked = false;
  for await (const part of parts) {
    await file.writeFile(part);
    const text = tail + part.toString('latin1');
    isMarked ||= MARKER.test(text);
    tail = text.slice(-64);
  }
  if (stats) await file.datasync();
  return isMarked;
}

/** Writes every new file into the stage, and returns those that hold an unresolved conflict. */
export async function fillStage(store: Store, stage: string, targets: readonly Target[]): Promise<GitPath[]> {
  mkdirSync(stage);
  writeFileSync(join(stage, '.gitignore'), '*\n');
  const marked: GitPath[] = [];
  const wanted = targets.flatMap((target) => (target.to ? [{ ...target.to, target }] : []));
  await streamBlobs(store, wanted, async ({ target, ...to }, parts) => {
    const isMarked = await stageFile(store, stagedPath(stage, target), target, to, parts);
    if (isMarked || SET_ASIDE.test(target.path)) marked.push(target.path);
  });
  await forEachPaced(targets, ({ from, to, stats }) => {
    if (from && !to && stats?.isFile() && (stats.mode & 0o077n) === 0n) writeFileSync(privateNote(store, from), '');
  });
  return marked;
}

function removeEmptyFolders(root: string, folder: GitPath): void {
  for (const entry of readdirSync(onDisk(root, folder), { encoding: 'latin1', withFileTypes: true })) {
    if (entry.isDirectory()) removeEmptyFolders(root, `${folder}/${entry.name}`);
  }
  rmdirSync(onDisk(root, folder));
}

/** Renames the staged files into place, deletions first. No await comes between a file's last check and its rename. */
export async function swap(root: string, stage: string, targets: readonly Target[]): Promise<void> {
  await forEachPaced([...targets.filter(({ to }) => !to), ...targets.filter(({ to }) => to)], (target) => {
    const path = onDisk(root, target.path);
    const probe = prober(root);
    const now = probe(target.path);
    const parents = parentsOf(target.path);
    if (!target.from && now?.isDirectory()) removeEmptyFolders(root, target.path);
    else if (
      stampOf(now) !== stampOf(target.stats) ||
      !parents.every((parent) => probe(parent)?.isDirectory() ?? true)
    ) {
      throw new ChangedMeanwhile(target.path);
    }
    if (!target.to) return renameSync(path, stagedPath(stage, target));
    for (const parent of parents) if (!probe(parent)) mkdirSync(onDisk(root, parent));
    renameSync(stagedPath(stage, target), path);
  });
}

/** Removes the folders above these paths that are now empty, as git would. The project's own folder stays. */
export async function prune({ root, prefix }: Place, paths: readonly GitPath[]): Promise<void> {
  const probe = prober(root);
  const folders = [...new Set(paths.flatMap(parentsOf))].filter((folder) => folder !== toBytes(prefix));
  await forEachPaced(folders.sort().reverse(), (folder) => {
    try {
      if (probe(folder)?.isDirectory()) rmdirSync(onDisk(root, folder));
    } catch {
      // It is not empty.
    }
  });
}
