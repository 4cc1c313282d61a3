import pLimit from 'p-limit';
import type { LeftOut } from '../../../src-shared/commits';
import { streamBlobs } from '../git/blobs';
import { convertedFiles, repositoryFinder } from '../git/committed';
import type { Version } from '../git/differences';
import { fields, joinFields } from '../git/git';
import { mayBeSparse } from '../git/git-dir';
import { renamesOf } from '../git/tree-lookup';
import { editsOf, EXECUTABLE, LINK } from '../git/trees';
import { type GitPath, isContent, parentsOf, prober, shown, toText } from '../paths';
import { commitNamed } from '../user-git/repository-state';
import type { UserGit } from '../user-git/user-git';
import { beyondSparse } from './beyond-sparse';
import type { Work } from './committer';
import {
  type Cleaner,
  type Content,
  filesOfCommit,
  isSame,
  openCleaner,
  readContents,
  type Repository,
  SUBMODULE,
} from './repository';

const FILTERS_AT_ONCE = 4;

/** What one piece of work did to one file. */
export interface FileEdit<File = Content> {
  work: Work;
  /** The names by which the work knows the file. A rename has two. */
  names: string[];
  path: GitPath;
  /** This differs from `path` if the file was renamed. */
  oldPath: GitPath;
  before: File | null;
  after: File | null;
  /** For an undo: the file's text before the commit that it reverts. */
  formerly?: string;
}

/** The work that may be left to commit, in the form that commits hold. */
export interface Reading {
  /** The edits are in the order in which they were made. */
  edits: FileEdit[];
  committed: Map<GitPath, Content | null>;
  folder: ReadonlyMap<GitPath, Content>;
  /** Returns the same name for all the names that a file has had. */
  familyOf(this: void, path: GitPath): GitPath;
  /** The files that no commit here can take, whatever their lines are. */
  barred: ReadonlyMap<GitPath, LeftOut['reason']>;
}

async function editsOfWork({ store, storeLayout, pathOf }: Repository, work: Work): Promise<FileEdit<Version>[]> {
  const wanted = new Set(work.paths);
  const all = (await editsOf(store, work.change)).filter(({ path }) => wanted.has(shown(storeLayout, path)));
  const removed = new Map(all.flatMap((edit) => (edit.to ? [] : [[edit.path, edit] as const])));
  const mayRename = removed.size > 0 && all.some(({ from }) => !from);
  // A moved file takes the user's uncommitted lines along, so it must not pass for a new file of the agent's.
  const renames = mayRename ? await renamesOf(store, work.change) : new Map<GitPath, GitPath>();
  const moved = new Set(all.map(({ path }) => renames.get(path)));
  return all.flatMap((edit) => {
    const source = removed.get(renames.get(edit.path) ?? '') ?? edit;
    const [path, oldPath] = [pathOf(edit.path), pathOf(source.path)];
    if (moved.has(edit.path) || path === null || oldPath === null) return [];
    const names = [...new Set([source.path, edit.path])].map((name) => shown(storeLayout, name));
    return { work, names, path, oldPath, before: source.from, after: edit.to };
  });
}

/** Where the user has committed a rename by hand, this gives the file's earlier edits its new name. */
function followCommittedRenames(edits: FileEdit<Version>[], committed: ReadonlyMap<GitPath, Version>): void {
  const renamed = new Map<GitPath, GitPath>();
  for (const edit of edits.toReversed()) {
    edit.path = renamed.get(edit.path) ?? edit.path;
    if (edit.oldPath !== edit.path && !committed.has(edit.oldPath) && committed.has(edit.path))
      renamed.set(edit.oldPath, edit.path);
    edit.oldPath = renamed.get(edit.oldPath) ?? edit.oldPath;
  }
}

function families(edits: readonly FileEdit<Version>[]): Reading['familyOf'] {
  const joined = new Map<GitPath, GitPath>();
  const familyOf = (path: GitPath): GitPath => {
    const next = joined.get(path);
    return next === undefined ? path : familyOf(next);
  };
  for (const { oldPath, path } of edits)
    if (familyOf(oldPath) !== familyOf(path)) joined.set(familyOf(oldPath), familyOf(path));
  return familyOf;
}

async function findBarred(
  root: string,
  git: UserGit,
  paths: readonly GitPath[],
  committed: ReadonlyMap<GitPath, Version>,
): Promise<Map<GitPath, LeftOut['reason']>> {
  const repositoryOf = repositoryFinder(root);
  const probe = prober(root);
  const isNested = (path: GitPath): boolean =>
    repositoryOf(path) !== '' || parentsOf(path).some((parent) => committed.get(parent)?.mode === SUBMODULE);
  const barred = new Map<GitPath, LeftOut['reason']>(paths.filter(isNested).map((path) => [path, 'nested']));
  const untracked = paths.filter((path) => !committed.has(path) && !barred.has(path) && isContent(probe(path)));
  if (untracked.length === 0) return barred;
  // The dot keeps a name that begins with a colon from being read as a pattern.
  const input = Buffer.from(joinFields(untracked.map((path) => `./${path}`)), 'latin1');
  const { bytes } = await git(['check-ignore', '-z', '--stdin'], { input, exitCodes: [0, 1] });
  for (const path of fields(bytes.toString('latin1'))) barred.set(path.slice(2), 'ignored');
  return barred;
}

/** The store holds the folder's bytes. This returns a function that gives a version as the user's git would store it. */
async function cleaning(
  { store, layout }: Repository,
  cleaner: Cleaner,
  edits: readonly FileEdit<Version>[],
  { committed, folder }: Pick<Reading, 'committed' | 'folder'>,
): Promise<(path: GitPath, version: Version | null) => Promise<Content | null>> {
  const raw = new Map<string, string>();
  const ids = new Set(edits.flatMap(({ before, after }) => [before?.id ?? [], after?.id ?? []].flat()));
  await streamBlobs(
    store,
    Array.from(ids, (id) => ({ id })),
    async ({ id }, parts) => {
      raw.set(id, Buffer.concat(await Array.fromAsync(parts)).toString('latin1'));
    },
  );
  const converted = await convertedFiles(layout.root, [...committed.keys()]);
  const limit = pLimit(FILTERS_AT_ONCE);
  const clean = (path: GitPath, text: string): string | Promise<string> => {
    // On Windows every file has these line ends. What git made of the folder's copy saves a process for each version.
    if (!converted.has(path)) {
      if (!text.includes('\r\n') || text.includes('\0') || folder.get(path)?.text.includes('\r\n')) return text;
      if (folder.has(path) && !committed.get(path)?.text.includes('\r\n')) return text.replaceAll('\r\n', '\n');
      if (committed.get(path)?.text === text) return text;
    }
    return limit(() => cleaner.text(toText(path), text));
  };
  return async (path, version) => {
    if (!version) return null;
    const text = raw.get(version.id) ?? '';
    return { mode: version.mode, text: version.mode === LINK ? text : await clean(path, text) };
  };
}

/** Returns a function that gives the text of an undone file as it was before the commit that holds the work. */
async function formerTexts(
  root: string,
  git: UserGit,
  edits: readonly FileEdit<Version>[],
): Promise<(edit: FileEdit<Version>) => string | undefined> {
  const texts = new Map<FileEdit<Version>, string>();
  for (const [commit, undos] of Map.groupBy(edits, ({ work }) => work.reverts)) {
    if (commit === undefined) continue;
    const versions = await filesOfCommit(root, await commitNamed(git, `${commit}^`));
    const contentOf = await readContents(
      root,
      undos.map(({ path }) => versions.get(path)),
    );
    for (const edit of undos) texts.set(edit, contentOf(versions.get(edit.path))?.text ?? '');
  }
  return (edit) => texts.get(edit);
}

/** Reads the work, and leaves out the files in which nothing is left to commit. */
export async function readWork(
  repository: Repository,
  git: UserGit,
  head: string | null,
  work: readonly Work[],
): Promise<Reading> {
  const { root } = repository.layout;
  const [versions, ...ofWork] = await Promise.all([
    filesOfCommit(root, head),
    ...work.map((each) => editsOfWork(repository, each)),
  ]);
  const all = ofWork.flat();
  followCommittedRenames(all, versions);
  const familyOf = families(all);
  const paths = [...new Set(all.flatMap(({ oldPath, path }) => [oldPath, path]))];
  const barred = await findBarred(root, git, paths, versions);
  const open = paths.filter((path) => !barred.has(path));

  await using cleaner = await openCleaner(repository, git);
  const [folder, contentOf] = await Promise.all([
    cleaner.folder(open, versions),
    readContents(
      root,
      open.map((path) => versions.get(path)),
    ),
  ]);
  const committed = new Map(open.map((path) => [path, contentOf(versions.get(path))]));
  const changed = new Set(
    paths.filter((path) => barred.has(path) || !isSame(committed.get(path), folder.get(path))).map(familyOf),
  );
  const left = all.filter(({ path }) => changed.has(familyOf(path)));
  const readable = left.filter(({ path }) => !barred.has(path));
  const clean = await cleaning(repository, cleaner, readable, { committed, folder });
  const formerTextOf = await formerTexts(root, git, readable);
  const edits = await Promise.all(
    left.map(async (edit): Promise<FileEdit> => {
      if (barred.has(edit.path)) return { ...edit, before: null, after: null };
      const [before, after] = await Promise.all([clean(edit.oldPath, edit.before), clean(edit.path, edit.after)]);
      // On a drive that keeps no permissions every new file reads as executable, and git knows better.
      if (!before && after?.mode === EXECUTABLE && folder.get(edit.path)?.mode === '100644') after.mode = '100644';
      return { ...edit, before, after, formerly: formerTextOf(edit) };
    }),
  );
  // If a file is committed just as an edit left it, that edit and all before it are in, unless they were redone since.
  const doneUpTo = new Map(
    edits.flatMap(({ path, oldPath, after }, at) =>
      after && path === oldPath && isSame(after, committed.get(path)) ? [[path, at] as const] : [],
    ),
  );
  const isOpen = ({ path, oldPath, work }: FileEdit, at: number): boolean => {
    const done = doneUpTo.get(path) ?? -1;
    return path !== oldPath || at > done || (at < done && (work.redoneAt ?? 0) > (edits[done]?.work.seq ?? 0));
  };
  const openEdits = edits.filter(isOpen);
  return {
    ...(mayBeSparse(root) ? beyondSparse(openEdits, committed, folder) : { edits: openEdits, folder }),
    committed,
    familyOf,
    barred,
  };
}
