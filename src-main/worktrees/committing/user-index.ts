import type { Attempt } from '../../../src-shared/log/commits';
import { type Edit, isSameVersion, parseEdits, parseVersions, type Version } from '../git/differences';
import { fields, joinFields } from '../git/git';
import { parseRenames } from '../git/tree-lookup';
import { type GitPath, shown } from '../paths';
import type { UserGit } from '../user-git/user-git';
import { readFolder } from './hook-changes';
import { withEdit } from './plan';
import { type Content, editIndex, plumbing, readContents, type Repository, writeContents } from './repository';

/** Git forgets these marks when an entry is replaced. Each has a test of the letter by which `ls-files -v` shows it. */
const MARKS = { '--assume-unchanged': /^[a-z]/, '--skip-worktree': /^s/i };

/** Returns what a commit changes. A first commit has no parent to compare with. */
export async function editsBetween(root: string, parent: string | null, commit: string): Promise<Edit[]> {
  const base = parent ?? (await plumbing(root, ['hash-object', '-t', 'tree', '--stdin'], { input: '' })).trim();
  return parseEdits(await plumbing(root, ['diff-tree', '-r', '-z', base, commit]));
}

/** Returns the new name of each file that a commit renames, by its old name. */
async function renamesBetween(root: string, parent: string, commit: string): Promise<Map<GitPath, GitPath>> {
  const renames = await plumbing(root, [
    'diff-tree',
    '-r',
    '-z',
    '-M',
    '--name-status',
    '--diff-filter=R',
    parent,
    commit,
  ]);
  return new Map(Array.from(parseRenames(renames), ([path, oldPath]) => [oldPath, path]));
}

/** Returns the files in which the user has staged something, with the commit's lines added to theirs. */
async function mergeStaged(
  repository: Repository,
  git: UserGit,
  commit: string,
  files: readonly (Edit & { oldPath: GitPath; staged: Version | undefined })[],
): Promise<Map<GitPath, Content | null>> {
  const contentOf = await readContents(
    repository.layout.root,
    files.flatMap(({ from, to, staged }) => [from, to, staged]),
  );
  const inFolder = await readFolder(
    repository,
    git,
    commit,
    files.map(({ path }) => path),
  );
  const merged = new Map<GitPath, Content | null>();
  for (const { path, oldPath, from, to, staged } of files) {
    const [before, after, onto] = [contentOf(from), contentOf(to), contentOf(staged)];
    // `git add --intent-to-add` stages an empty file.
    if (!before && onto?.text === '') merged.set(path, after);
    if (!before || !after || !onto) continue;
    if (oldPath !== path) merged.set(oldPath, null);
    merged.set(path, withEdit({ before, after, onto, folder: inFolder.get(path) ?? after }));
  }
  return merged;
}

/**
 * Brings the user's index from a commit's parent up to the commit, so that it differs from HEAD by what they had staged
 * and by nothing else. Doing this twice changes nothing more.
 */
export async function advanceIndex(
  repository: Repository,
  git: UserGit,
  { scratch, commit, parent, whole = [] }: { scratch: string; commit: string } & Pick<Attempt, 'parent' | 'whole'>,
): Promise<void> {
  const { root } = repository.layout;
  const [edits, listing] = await Promise.all([
    editsBetween(root, parent, commit),
    plumbing(root, ['ls-files', '-z', '-v', '--stage']),
  ]);
  const index = parseVersions(listing.replaceAll(/(?<=^|\0)\S /g, ''));
  const behind = edits.filter(({ path, to }) => !isSameVersion(index.get(path), to));
  const { plain = [], staged = [] } = Object.groupBy(behind, ({ path, from }) =>
    isSameVersion(index.get(path), from) || whole.includes(shown(repository.layout, path)) ? 'plain' : 'staged',
  );
  const renames = parent && staged.some(({ to }) => !to) ? await renamesBetween(root, parent, commit) : null;
  const files = staged.map(({ path: oldPath, from, to }) => {
    const path = renames?.get(oldPath) ?? oldPath;
    return {
      path,
      oldPath,
      from,
      to: to ?? edits.find((edit) => edit.path === path)?.to ?? null,
      staged: index.get(oldPath),
    };
  });
  const merged =
    files.length > 0 ? await writeContents(root, scratch, await mergeStaged(repository, git, commit, files)) : [];
  const all = [...plain, ...merged];
  await editIndex(root, all);

  const written = new Set(all.flatMap(({ path, to }) => (to ? path : [])));
  for (const [option, letter] of Object.entries(MARKS)) {
    const marked = [...fields(listing)].flatMap((line) =>
      letter.test(line) ? line.slice(line.indexOf('\t') + 1) : [],
    );
    const input = joinFields(marked.filter((path) => written.has(path)));
    if (input) await plumbing(root, ['update-index', option, '-z', '--stdin'], { input });
  }
  // Until this is done, scripts that ask `git diff-index` take the committed files for changed.
  await git(['update-index', '-q', '--refresh'], { exitCodes: [0, 1, 128] });
}
