import { renameSync } from 'node:fs';
import type { Change } from '../../src-shared/log/runs';
import { ProblemError } from '../../src-shared/problem';
import { whenReleased } from '../common/held-files';
import { pacedEach } from '../common/pacing';
import { foldedText } from '../common/path-names';
import { refusalOf } from './apply/refusals';
import { childrenOf } from './files';
import { fields } from './git/git';
import { folderAt } from './git/tree-lookup';
import { editsOf } from './git/trees';
import { composed, onDisk, parentsOf, statOf, toBytes, toText, type GitPath } from './paths';
import type { Store } from './store/store';
import type { Tree } from './worktrees';

/** The same for any two paths that name one file where letter case is ignored, as on macOS, Windows and exFAT. */
export function folded(path: GitPath): string {
  return foldedText(toText(path));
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
    const listed = list.get(path.slice(nameAt)) ?? list.get(`/${folded(path.slice(nameAt))}`);
    return listed && composed(root, listed);
  };
  return spell;
}

function inOtherCase(letter: string): string {
  return letter === letter.toLowerCase() ? letter.toUpperCase() : letter.toLowerCase();
}

/** Tries the first of these files whose name has a letter. */
function ignoresCase(root: string, paths: Iterable<GitPath>): boolean {
  for (const path of paths) {
    const text = toText(path);
    // Disks disagree on some letters, such as ß, so a plain one is tried where there is one.
    const letter = [/[a-z](?=[^/]*$)/i, /[\p{Ll}\p{Lu}](?=[^/]*$)/u].find((pattern) => pattern.test(text));
    const other = letter && toBytes(text.replace(letter, inOtherCase));
    if (other && other !== path && statOf(onDisk(root, path)))
      return statOf(onDisk(root, other)) !== undefined && speller(root)(other) !== other;
  }
  return false;
}

/** Git lists a file as it once knew it, in another letter case or Unicode form. This gives each file its one name. */
export async function respell(root: string, listing: Map<GitPath, boolean>): Promise<void> {
  const spell = ignoresCase(root, listing.keys()) ? speller(root) : undefined;
  const renamed: [GitPath, GitPath][] = [];
  await pacedEach(listing.keys(), (path) => {
    const real = spell?.(path) ?? composed(root, path);
    if (real !== path && statOf(onDisk(root, path))) renamed.push([path, real]);
  });
  for (const [path, real] of renamed) {
    listing.set(real, listing.get(path) === true || listing.get(real) === true);
    listing.delete(path);
  }
}

/** Finds the indexed files that were renamed only in case. Where case is ignored, they still answer to their old names. */
export function renamedInCase(root: string, indexed: Iterable<GitPath>, added: readonly GitPath[]): GitPath[] {
  if (!ignoresCase(root, added)) return [];
  const [newNames, spell] = [new Set(added.map(folded)), speller(root)];
  return [...indexed].filter((path) => newNames.has(folded(path)) && spell(path) !== path);
}

/** Throws if a worktree would take two of a tree's names for one. Its run would seem to have overwritten one of them. */
export async function requireNoTwins(store: Store, root: string, tree: Tree): Promise<void> {
  const names = (): GitPath[] => (childrenOf(root, '') ?? []).map(({ name }) => name);
  if (!store.disk.ignoresCase || ignoresCase(root, names())) return;
  const { stdout } = await store.git(['ls-tree', '-r', '-t', '-z', '--name-only', tree]);
  const twins = Map.groupBy(fields(stdout), folded)
    .values()
    .find(({ length }) => length > 1);
  if (!twins) return;
  throw new ProblemError(
    `${twins.map(toText).join(' and ')} differ only in letter case, which the disk of Muster's home ignores. Rename one, or set MUSTER_HOME to a folder on the project's disk.`,
  );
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
    if (real === undefined || real === folder) continue;
    const { platform } = store.home;
    await whenReleased(() => renameSync(onDisk(root, real), onDisk(root, folder)), platform).catch((error: unknown) => {
      throw refusalOf(error, real, platform);
    });
  }
}
