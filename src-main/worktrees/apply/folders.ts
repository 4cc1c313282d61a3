import { chmodSync, mkdirSync, rmdirSync, type BigIntStats } from 'node:fs';
import type { Change } from '../../../src-shared/log/runs';
import { codeOf } from '../../../src-shared/problem';
import { removeFileSync } from '../../common/held-files';
import { paced } from '../../common/pacing';
import { isFinderFile } from '../../common/path-names';
import { childrenOf } from '../files';
import type { Edit } from '../git/differences';
import { folderAt } from '../git/tree-lookup';
import { editsOf } from '../git/trees';
import { onDisk, parentsOf, prober, toBytes, type GitPath, type Layout } from '../paths';
import { notesOf, type Notes } from '../snapshots/notes';
import type { Store } from '../store/store';
import { isUsual, unlessUnsupported } from './permissions';

export function noteFolder(notes: Notes, folder: GitPath, stats: BigIntStats, isEmpty: boolean): void {
  const bits = Number(stats.mode) & 0o7777;
  const hasBeenEmpty = isEmpty || notes.get(folder).isEmpty !== undefined;
  notes.update(folder, { bits: isUsual(bits) ? undefined : bits, isEmpty: hasBeenEmpty ? isEmpty : undefined });
}

/** Notes the permissions of the folders above these paths, and whether those folders are empty. */
export async function noteParents(notes: Notes, root: string, paths: readonly GitPath[]): Promise<void> {
  const probe = prober(root);
  const filled = new Set(paths.filter((path) => probe(path)).flatMap(parentsOf));
  for (const folder of new Set(paths.flatMap(parentsOf))) {
    const stats = await paced(() => probe(folder));
    if (stats?.isDirectory())
      noteFolder(notes, folder, stats, !filled.has(folder) && childrenOf(root, folder)?.length === 0);
    else notes.update(folder, { isEmpty: undefined });
  }
}

/** Notes the folders that these edits may fill, empty or replace. Call it before the edits are made. */
export async function noteFolders(notes: Notes, root: string, edits: readonly Edit[]): Promise<void> {
  const moving = edits.filter(({ from, to }) => !from || !to).map(({ path }) => path);
  await noteParents(notes, root, moving);
  const probe = prober(root);
  const noteReplaced = (folder: GitPath, path: GitPath): void => {
    const stats = probe(folder);
    if (!stats?.isDirectory()) return;
    const children = childrenOf(root, folder) ?? [];
    noteFolder(notes, folder, stats, children.length === 0);
    if (children.length === 0) notes.update(folder, { tie: { path, isWithFile: false } });
    for (const child of children) if (child.isDirectory()) noteReplaced(`${folder}/${child.name}`, path);
  };
  for (const path of moving) await paced(() => noteReplaced(path, path));
}

function setBits(path: Buffer, bits: number): void {
  try {
    chmodSync(path, bits);
  } catch (error) {
    unlessUnsupported(error);
  }
}

/** Makes a folder with the permissions that it had, but writable by its owner, or no file could be put back in it. */
export function makeFolder(notes: Notes, root: string, folder: GitPath): void {
  const { bits } = notes.get(folder);
  mkdirSync(onDisk(root, folder), (bits ?? notes.ceiling) | 0o700);
  if (bits !== undefined) setBits(onDisk(root, folder), bits | 0o700);
}

/** Finder leaves a file in each folder that it has shown, which would keep the folder from ever being empty. */
export function clearIfOnlyFinders(root: string, folder: GitPath): void {
  const children = childrenOf(root, folder) ?? [];
  if (children.every((child) => child.isFile() && isFinderFile(child.name)))
    for (const { name } of children) removeFileSync(onDisk(root, `${folder}/${name}`));
}

function removeIfEmpty(root: string, folder: GitPath, mayClear: boolean): void {
  try {
    if (mayClear) clearIfOnlyFinders(root, folder);
    rmdirSync(onDisk(root, folder));
  } catch (error) {
    // The folder holds something, or is not ours to remove. Either way it stays.
    if (!codeOf(error)) throw error;
  }
}

/**
 * Removes the folders that a change has emptied, as git would, and restores the empty folders that the opposite
 * change removed. A folder that has been empty before stays, as does the project's own folder.
 */
export async function tidyFolders(store: Store, layout: Layout, change: Change): Promise<void> {
  const { root, prefix } = layout;
  const [notes, edits] = [notesOf(store, layout), await editsOf(store, change)];
  const isThere = new Map(edits.flatMap(({ path, from, to }) => (from && to ? [] : [[path, to !== null] as const])));
  if (isThere.size === 0) return;
  const leaving = new Set<GitPath>();
  for (const [folder, { tie }] of notes.all()) {
    if (!tie || !isThere.has(tie.path)) continue;
    if (isThere.get(tie.path) !== tie.isWithFile) leaving.add(folder);
    else {
      for (const step of [...parentsOf(folder), folder]) {
        if (!prober(root)(step)) makeFolder(notes, root, step);
        if (!prober(root)(step)?.isDirectory()) break;
      }
    }
  }
  const deleted = edits.filter(({ to }) => !to).map(({ path }) => path);
  const emptied = [...deleted, ...leaving].flatMap(parentsOf);
  const folders = new Set([...leaving, ...emptied.filter((folder) => notes.get(folder).isEmpty === undefined)]);
  folders.delete(toBytes(prefix));
  const probe = prober(root);
  for (const folder of [...folders].sort().reverse()) {
    if (!probe(folder)?.isDirectory()) continue;
    const mayClear = store.home.platform === 'darwin' && !(await folderAt(store, change.result, folder));
    await paced(() => removeIfEmpty(root, folder, mayClear));
  }
}
