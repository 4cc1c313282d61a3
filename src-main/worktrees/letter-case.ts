import { renameSync } from 'node:fs';
import type { Change } from '../../src-shared/log/runs';
import { paced } from '../common/pacing';
import { childrenOf } from './files';
import { folderAt } from './git/tree-lookup';
import { editsOf } from './git/trees';
import { onDisk, parentsOf, statOf, toText, type GitPath } from './paths';
import type { Store } from './store/store';

/** The same for any two paths that name one file where letter case is ignored, as on macOS, Windows and exFAT. */
export function folded(path: GitPath): string {
  return toText(path).normalize().toLowerCase();
}

/**
 * Returns the function that gives a path as the folders on disk spell it, or undefined if they list no such name.
 * Only a folder's list can tell: some drives give each spelling its own inode, or answer for a name that has just gone.
 */
export function speller(root: string): (path: GitPath) => GitPath | undefined {
  const lists = new Map<GitPath, Map<string, GitPath>>();
  const spell = (path: GitPath): GitPath | undefined => {
    const nameAt = path.lastIndexOf('/') + 1;
    const above = path.slice(0, nameAt);
    let list = lists.get(above);
    if (!list) {
      const folder = above && spell(above.slice(0, -1));
      const names = folder === undefined ? [] : (childrenOf(root, folder) ?? []).map(({ name }) => name);
      // No name has a slash, so one sets the folded keys apart from the exact ones.
      const keyed = names.flatMap((name) =>
        [name, `/${folded(name)}`].map((key) => [key, (folder && `${folder}/`) + name] as const),
      );
      lists.set(above, (list = new Map(keyed)));
    }
    return list.get(path.slice(nameAt)) ?? list.get(`/${folded(path.slice(nameAt))}`);
  };
  return spell;
}

function ignoresCase(root: string, paths: Iterable<GitPath>): boolean {
  for (const path of paths) {
    const other = path.replace(/[a-z](?=[^/]*$)/i, (letter) => String.fromCharCode(letter.charCodeAt(0) ^ 32));
    if (other !== path && statOf(onDisk(root, path)))
      return statOf(onDisk(root, other)) !== undefined && speller(root)(other) !== other;
  }
  return false;
}

/** Where letter case is ignored, git lists a file as it once knew it. This gives each file the one name that it has now. */
export async function respell(root: string, listing: Map<GitPath, boolean>): Promise<void> {
  if (!ignoresCase(root, listing.keys())) return;
  const spell = speller(root);
  for (const [path, isTracked] of Array.from(listing)) {
    const real = (await paced(() => spell(path))) ?? path;
    // On macOS git composes accents that the disk keeps apart, and its spelling of those stands.
    if (real === path || toText(real).normalize() === toText(path).normalize()) continue;
    listing.delete(path);
    listing.set(real, isTracked || (listing.get(real) ?? false));
  }
}

/** Renames the folders that a change renames only in case. Where case is ignored, their files landed in the old folder. */
export async function recaseFolders(store: Store, root: string, change: Change): Promise<void> {
  const edits = await editsOf(store, change);
  const left = new Set(edits.flatMap(({ path, to }) => (to ? [] : parentsOf(path))));
  const leftByCase = new Map([...left].map((folder) => [folded(folder), folder]));
  for (const folder of new Set(edits.flatMap(({ path, from }) => (from ? [] : parentsOf(path))))) {
    const old = leftByCase.get(folded(folder));
    if (old === undefined || old === folder || (await folderAt(store, change.result, old))) continue;
    const real = speller(root)(folder);
    if (real !== undefined && real !== folder) renameSync(onDisk(root, real), onDisk(root, folder));
  }
}
