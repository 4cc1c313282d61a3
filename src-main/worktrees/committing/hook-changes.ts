import type { Change } from '../../../src-shared/log/changes';
import { splitLines } from '../../../src-shared/text';
import { readBlob } from '../git/blobs';
import { parseEdits, type Version } from '../git/differences';
import { editsOf } from '../git/trees';
import { type GitPath, shown } from '../paths';
import type { UserGit } from '../user-git/user-git';
import type { Ending } from './committer';
import {
  type Content,
  filesOfCommit,
  isSame,
  openCleaner,
  plumbing,
  readContents,
  type Repository,
} from './repository';
import { surplusOf } from './transplant';

/** Returns these files of the folder as git would store them. */
export async function readFolder(
  repository: Repository,
  git: UserGit,
  tree: string,
  paths: readonly GitPath[],
): Promise<Map<GitPath, Content>> {
  if (paths.length === 0) return new Map();
  await using cleaner = await openCleaner(repository, git);
  return await cleaner.folder(paths, await filesOfCommit(repository.layout.root, tree));
}

/** Whether every line that was unstaged before a hook ran is unstaged still. */
function keptApart(was: { staged: Content; folder: Content }, is: { staged: Content; folder: Content }): boolean {
  const now = surplusOf(splitLines(is.staged.text), splitLines(is.folder.text));
  const before = surplusOf(splitLines(was.staged.text), splitLines(was.folder.text));
  const isKept = ([line, count]: [string, number]): boolean => count === 0 || (now.get(line) ?? 0) / count >= 1;
  return !isSame(is.staged, is.folder) && was.staged.mode === is.staged.mode && before.entries().every(isKept);
}

/**
 * Returns the files in which a hook has staged lines that are not the commit's. A hook that reformats only the staged
 * lines, as lint-staged does, leaves the other lines as the difference between the index and the folder.
 */
export async function smuggledFiles(
  repository: Repository,
  git: UserGit,
  trees: { planned: string; hooked: string },
  { unstaged, folder }: { unstaged: readonly GitPath[]; folder: ReadonlyMap<GitPath, Content> },
): Promise<string[]> {
  const { layout } = repository;
  const suspects = new Set(unstaged);
  const changed = parseEdits(await plumbing(layout.root, ['diff-tree', '-r', '-z', trees.planned, trees.hooked]));
  const edits = changed.filter(({ path }) => suspects.has(path));
  const known = edits.filter(({ path }) => folder.has(path));
  const contentOf = await readContents(
    layout.root,
    known.flatMap(({ from, to }) => [from, to]),
  );
  const now = await readFolder(
    repository,
    git,
    trees.hooked,
    known.map(({ path }) => path),
  );
  return edits.flatMap(({ path, from, to }) => {
    const [planned, before, hooked, after] = [contentOf(from), folder.get(path), contentOf(to), now.get(path)];
    const isApart =
      planned &&
      before &&
      hooked &&
      after &&
      keptApart({ staged: planned, folder: before }, { staged: hooked, folder: after });
    return isApart ? [] : shown(layout, path);
  });
}

/**
 * Tells which of a commit's files were rewritten while a hook ran. A formatter changes no word. Any other change may
 * be an edit that the user made meanwhile.
 */
export async function rewrittenFiles(
  { store, storeLayout }: Repository,
  written: Change,
  names: readonly string[],
): Promise<Ending['rewritten']> {
  const wordsIn = async (version: Version | null): Promise<string | undefined> =>
    version ? (await readBlob(store, version.id)).toString('latin1').replaceAll(/[\s'"`,;()]/g, '') : undefined;
  const own = new Set(names);
  const rewritten: Required<Ending>['rewritten'] = { paths: [], unproven: [] };
  for (const { path, from, to } of await editsOf(store, written)) {
    const name = shown(storeLayout, path);
    if (!own.has(name)) continue;
    rewritten.paths.push(name);
    if ((await wordsIn(from)) !== (await wordsIn(to))) rewritten.unproven.push(name);
  }
  return rewritten;
}
