import type { Change } from '../../../src-shared/log/runs';
import { parseJson } from '../../common/parse-json';
import { readBlob } from '../git/blobs';
import { entryAt, FOLDER } from '../git/tree-lookup';
import { editsOf, graft } from '../git/trees';
import { shown, type GitPath, type Layout } from '../paths';
import type { Store } from '../store/store';
import type { LandOptions, Tree } from '../worktrees';
import { pathsOf, type Conflict } from './conflicts';
import { regenerateCommand } from './lock-files';
import { lostVersions } from './lock-versions';
import { merge, type Merged } from './merge';

export type MergeInOptions = Pick<LandOptions, 'side' | 'regenerate'>;

async function changedByBoth(store: Store, onto: Tree, change: Change): Promise<GitPath[]> {
  const paths = [];
  for (const { path, from, to } of await editsOf(store, change)) {
    if (!to || regenerateCommand(path) === null) continue;
    const ours = await entryAt(store, onto, path);
    if (ours && ours.mode !== FOLDER && ours.id !== from?.id && ours.id !== to.id) paths.push(path);
  }
  return paths;
}

async function textAt(store: Store, tree: Tree, path: GitPath): Promise<string> {
  const entry = await entryAt(store, tree, path);
  return entry && entry.mode !== FOLDER ? (await readBlob(store, entry.id)).toString() : '';
}

/** Maps each lock file to the packages for which `result` lacks a change that one of the `wanted` trees made. */
async function lostIn(
  store: Store,
  { base, result }: Change,
  wanted: readonly Tree[],
  paths: readonly GitPath[],
): Promise<Map<GitPath, string[]>> {
  const lost = new Map<GitPath, string[]>();
  for (const path of paths) {
    const [before = '', after = '', ...sides] = await Promise.all(
      [base, result, ...wanted].map((tree) => textAt(store, tree, path)),
    );
    const names = new Set(sides.flatMap((side) => lostVersions(path, before, side, after)));
    if (names.size > 0) lost.set(path, [...names]);
  }
  return lost;
}

/** Lines merged from two sides may not be valid JSON. Such a lock file is taken whole from the winning side. */
async function withValidJson(store: Store, tree: Tree, winner: Tree, paths: readonly GitPath[]): Promise<Tree> {
  const isJson = async (at: Tree, path: GitPath): Promise<boolean> =>
    parseJson(await textAt(store, at, path)) !== undefined;
  const broken = [];
  for (const path of paths) if (!(await isJson(tree, path)) && (await isJson(winner, path))) broken.push(path);
  return graft(store, tree, winner, broken);
}

/**
 * Merges a change. A lock file that both sides changed is merged by line, to keep the versions that only it records.
 * That can go wrong unnoticed, so its package manager rebuilds it. The result is used only if no version is lost.
 */
export async function mergeWithLockFiles(
  { store, layout }: { store: Store; layout: Layout },
  onto: Tree,
  change: Change,
  options: MergeInOptions,
): Promise<Merged> {
  const { side, regenerate } = options;
  const merged = await merge(store, onto, change, options);
  const both = await changedByBoth(store, onto, change);
  const isText = ({ kind, path }: Conflict): boolean => both.includes(path) && ['lines', 'both-added'].includes(kind);
  const others = merged.kinds.filter((conflict) => !isText(conflict));
  const marked = pathsOf(merged.kinds.filter(isText));
  const lockFiles = regenerate ? both.filter((path) => !pathsOf(others).includes(path)) : marked;
  const winner = side === 'theirs' ? change.result : onto;
  let lost = new Map<GitPath, string[]>();

  if (others.length === 0 && both.length > 0 && (side || regenerate)) {
    const settled = marked.length > 0 ? (await merge(store, onto, change, { side: 'ours' })).tree : merged.tree;
    const byLine = await withValidJson(store, settled, winner, both);
    const wanted = side ? [winner, byLine] : [onto, change.result];
    const names = both.map((path) => shown(layout, path));
    // Where lines overlapped, the package manager may refuse their mixture and still accept one side's own file.
    const starts = new Set([byLine, side || marked.length > 0 ? await graft(store, byLine, winner, both) : byLine]);
    for (const start of starts) {
      const rebuilt = await regenerate?.(start, names);
      if (!rebuilt) continue;
      lost = await lostIn(store, { base: change.base, result: rebuilt }, wanted, both);
      // Whatever else the package manager wrote is no part of the change.
      if (lost.size === 0) return { tree: await graft(store, byLine, rebuilt, both), conflicts: [], kinds: [] };
    }
    if (side) return { tree: byLine, conflicts: [], kinds: [] };
  }
  const kinds = others.concat(
    lockFiles.map((path) => ({
      kind: 'lock-file',
      path,
      lost: lost.get(path) ?? [],
      hasMarkers: marked.includes(path),
    })),
  );
  return { tree: merged.tree, conflicts: pathsOf(kinds), kinds };
}
