import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Change, FileChange } from '../../../src-shared/log/runs';
import { isUnder, located, shown, toText, type GitPath, type Layout } from '../paths';
import type { Store } from '../store/store';
import type { Tree } from '../worktrees';
import { differenceOf, type Edit } from './differences';
import { fields, joinFields } from './git';

export const LINK = '120000';
export const EMPTY_BLOB = 'e69de29bb2d1d6434b8b29ae775ad8c2e48c5391';
export const EXECUTABLE = '100755';

export async function editsOf(store: Store, change: Change): Promise<readonly Edit[]> {
  return (await differenceOf(store, change)).edits;
}

export async function filesOf(store: Store, layout: Layout, change: Change): Promise<FileChange[]> {
  const { edits, counts } = await differenceOf(store, change);
  return edits.map(({ path, from, to }, position) => {
    const [additions, deletions] = counts[position] ?? [];
    return {
      path: shown(layout, path),
      status: from && to ? 'modified' : to ? 'added' : 'deleted',
      additions: Number(additions) || 0,
      deletions: Number(deletions) || 0,
      binary: additions === '-',
    };
  });
}

export async function patchOf(store: Store, layout: Layout, change: Change, path?: string): Promise<string> {
  const only = path === undefined ? [] : located(layout, [path]).slice(0, 1).map(toText);
  const isLocal =
    layout.prefix && (await editsOf(store, change)).every((edit) => !shown(layout, edit.path).startsWith('../'));
  const { stdout } = await store.git(
    [
      'diff-tree',
      '-p',
      ...(isLocal ? [`--relative=${layout.prefix}/`] : []),
      change.base,
      change.result,
      '--',
      ...only,
    ],
    { env: { GIT_LITERAL_PATHSPECS: '1' } },
  );
  return toText(stdout);
}

/** Formats edits as input for `update-index -z --index-info`. */
export function indexInfo(edits: readonly Omit<Edit, 'from'>[]): string {
  return joinFields(edits.map(({ path, to }) => `${to?.mode ?? 0} ${to?.id ?? '0'.repeat(40)}\t${path}`));
}

export async function withEdits(store: Store, tree: Tree, edits: readonly Omit<Edit, 'from'>[]): Promise<Tree> {
  if (edits.length === 0) return tree;
  await using folder = await store.temporaryFolder();
  const on = { root: folder.path, index: join(folder.path, 'index') };
  await store.git(['read-tree', tree], { on });
  await store.git(['update-index', '-z', '--index-info'], { on, input: indexInfo(edits) });
  return await store.writeTree(on);
}

/** Returns the tree with these files or folders as `donor` has them. */
export async function graft(store: Store, tree: Tree, donor: Tree, paths: readonly GitPath[]): Promise<Tree> {
  if (paths.length === 0) return tree;
  const wanted = new Set(paths);
  const edits = (await editsOf(store, { base: tree, result: donor })).filter(({ path }) => isUnder(path, wanted));
  return withEdits(store, tree, edits);
}

/** Roughly what a checkout of the tree takes on disk. */
export async function checkoutBytes(store: Store, tree: Tree): Promise<number> {
  const block = 4096;
  const { stdout } = await store.git(['ls-tree', '-r', '-z', '--format=%(objectsize)', tree]);
  return fields(stdout).reduce((bytes, size) => bytes + Math.ceil(Number(size) / block) * block, 0);
}

/** Writes a tree's version of these files below a new folder. Returns those that the tree has. */
export async function copyOut(store: Store, tree: Tree, paths: readonly GitPath[], root: string): Promise<GitPath[]> {
  await using temporary = await store.temporaryFolder();
  const on = { root, index: join(temporary.path, 'index') };
  await mkdir(root, { recursive: true });
  await store.git(['read-tree', tree], { on });
  const held = new Set(fields((await store.git(['ls-files', '-z'], { on })).stdout));
  const present = paths.filter((path) => held.has(path));
  await store.git(['checkout-index', '--force', '-z', '--stdin'], { on, input: joinFields(present) });
  return present;
}
