import { mkdir, writeFile } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { within } from '../../common/within';
import { readFromGit } from '../git/committed';
import { type Edit, parseVersions, type Version } from '../git/differences';
import { git, type GitOptions, joinFields, NO_HOOKS } from '../git/git';
import { findRoot, isRepository } from '../layout';
import { type GitPath, isContent, type Layout, prober, toBytes } from '../paths';
import type { Store } from '../store/store';
import { notARepository } from '../user-git/repository-state';
import type { UserGit } from '../user-git/user-git';

export const SUBMODULE = '160000';

/** A file as a commit holds it, with one character for each byte. */
export interface Content {
  mode: string;
  text: string;
}

/** The user's repository. Its `layout` is today's, which differs from the store's if `git init` was run since. */
export interface Repository {
  store: Store;
  layout: Layout;
  /** Returns the repository's name for a path of the store's, or null if that lies outside the repository. */
  pathOf(this: void, stored: GitPath): GitPath | null;
  storeLayout: Layout;
}

export async function findRepository(store: Store, storeLayout: Layout): Promise<Repository> {
  const { dir } = storeLayout;
  const root = await findRoot(store.home, dir);
  if (!isRepository(root)) throw notARepository('commit');
  const prefix = within(root, dir) ?? '';
  const pathOf = (stored: GitPath): GitPath | null => {
    if (prefix === storeLayout.prefix) return stored;
    const path = posix.join(toBytes(prefix), posix.relative(`/${toBytes(storeLayout.prefix)}`, `/${stored}`));
    return path.startsWith('../') ? null : path;
  };
  return { store, layout: { root, dir, prefix }, pathOf, storeLayout };
}

export function isSame(a: Content | null | undefined, b: Content | null | undefined): boolean {
  return a?.mode === b?.mode && a?.text === b?.text;
}

/**
 * Runs a command that needs no filter and no hook, and so can take Muster's quicker way of starting git. In a partial
 * clone it fetches what it needs, as the user's own commit would.
 */
export async function plumbing(root: string, args: string[], options: Omit<GitOptions, 'cwd'> = {}): Promise<string> {
  return (await git(args, { ...options, cwd: root, mayFetch: true })).stdout;
}

export async function filesOfCommit(root: string, commit: string | null): Promise<Map<GitPath, Version>> {
  return parseVersions(commit ? await plumbing(root, ['ls-tree', '-r', '-z', commit]) : '');
}

/** Reads these versions from the user's repository, and returns a lookup of their contents. */
export async function readContents(
  root: string,
  versions: readonly (Version | null | undefined)[],
  env?: Record<string, string>,
): Promise<(version: Version | null | undefined) => Content | null> {
  const ids = new Set(versions.flatMap((version) => (version && version.mode !== SUBMODULE ? version.id : [])));
  const texts = await readFromGit(root, [...ids], { env, mayFetch: true });
  return (version) => (version ? { mode: version.mode, text: texts.get(version.id) ?? version.id } : null);
}

/** Writes the contents to the user's repository as they are, and returns the edits that put them at their paths. */
export async function writeContents(
  root: string,
  scratch: string,
  contents: ReadonlyMap<GitPath, Content | null>,
): Promise<Omit<Edit, 'from'>[]> {
  const files = [...contents].flatMap(([path, content], at) =>
    content ? { path, ...content, file: join(scratch, `blob-${at}`) } : [],
  );
  for (const { file, text } of files) await writeFile(file, text, 'latin1');
  const input = files.map(({ file }) => `${toBytes(file)}\n`).join('');
  const ids = (await plumbing(root, ['hash-object', '-w', '--no-filters', '--stdin-paths'], { input })).split('\n');
  return [
    ...[...contents].flatMap(([path, content]) => (content ? [] : { path, to: null })),
    ...files.map(({ path, mode }, at) => ({ path, to: { mode, id: ids[at] ?? '' } })),
  ];
}

/** Edits the index that `env` names, or else the user's own. */
export async function editIndex(
  root: string,
  edits: readonly Omit<Edit, 'from'>[],
  env?: Record<string, string>,
): Promise<void> {
  const options = { env, config: env && { 'core.splitIndex': 'false' } };
  // A removal that names no object works whatever the length of the repository's ids is.
  const removed = edits.flatMap(({ path, to }) => (to ? [] : path));
  const added = edits.flatMap(({ path, to }) => (to ? `${to.mode} ${to.id}\t${path}` : []));
  if (removed.length > 0)
    await plumbing(root, ['update-index', '--force-remove', '-z', '--stdin'], {
      ...options,
      input: joinFields(removed),
    });
  if (added.length > 0)
    await plumbing(root, ['update-index', '-z', '--index-info'], { ...options, input: joinFields(added) });
}

/** Asks the user's git what it would store for a file. Nothing is written to their repository. */
export interface Cleaner extends AsyncDisposable {
  /** Returns these files of the folder as `git add` would take them. A file that is not there is left out. */
  folder(paths: readonly GitPath[], committed: ReadonlyMap<GitPath, Version>): Promise<Map<GitPath, Content>>;
  /** Returns what `git add` would make of this text at this path. */
  text(path: string, text: string): Promise<string>;
}

export async function openCleaner({ store, layout: { root } }: Repository, user: UserGit): Promise<Cleaner> {
  const scratch = await store.temporaryFolder();
  const env = { GIT_OBJECT_DIRECTORY: join(scratch.path, 'objects'), GIT_INDEX_FILE: join(scratch.path, 'index') };
  await mkdir(join(env.GIT_OBJECT_DIRECTORY, 'info'), { recursive: true });
  const objects = await plumbing(root, ['rev-parse', '--path-format=absolute', '--git-path', 'objects']);
  await writeFile(join(env.GIT_OBJECT_DIRECTORY, 'info', 'alternates'), objects, 'latin1');
  return {
    [Symbol.asyncDispose]: scratch[Symbol.asyncDispose],
    async folder(paths, committed) {
      const probe = prober(root);
      const present = paths.filter((path) => isContent(probe(path)));
      if (present.length === 0) return new Map();
      // Git goes by the committed version for line ends, and for the mode on a drive that keeps none.
      const known = present.flatMap((path) => (committed.has(path) ? { path, to: committed.get(path) ?? null } : []));
      await editIndex(root, known, env);
      const input = Buffer.from(joinFields(present), 'latin1');
      const adding = ['update-index', '--add', '--remove', '--replace', '--verbose', '-z', '--stdin'];
      await user(['-c', 'core.splitIndex=false', ...NO_HOOKS, ...adding], { env, input });
      const versions = parseVersions(await plumbing(root, ['ls-files', '-z', '--stage'], { env }));
      const contentOf = await readContents(root, [...versions.values()], env);
      return new Map(
        [...versions].flatMap(([path, version]) => {
          const content = contentOf(version);
          return content ? [[path, content] as const] : [];
        }),
      );
    },
    async text(path, text) {
      const input = Buffer.from(text, 'latin1');
      const { stdout } = await user(['hash-object', '-w', '--stdin', `--path=${path}`], { env, input });
      return plumbing(root, ['cat-file', 'blob', stdout.trim()], { env });
    },
  };
}
