import type { Change } from '../../../src-shared/log/runs';
import { readBlob } from '../git/blobs';
import type { Version } from '../git/differences';
import { editsOf, withEdits } from '../git/trees';
import { isUnder, located, shown, type Layout } from '../paths';
import type { Store } from '../store/store';
import type { Tree } from '../worktrees';
import { MARKER, SET_ASIDE, SPARE } from './conflicts';

async function textOf(store: Store, version: Version | null): Promise<string> {
  return version ? (await readBlob(store, version.id)).toString('latin1') : '';
}

/** Whether a `=======` line is left over. It has no label, so such lines are counted against the file's own. */
function hasDividerLeft(given: string, resolved: string): boolean {
  const count = (text: string, line: RegExp): number => text.match(line)?.length ?? 0;
  const divider = /^={7}\r?$/gm;
  const marked = count(given, /^<{7} muster-/gm);
  return marked > 0 && count(resolved, divider) > count(given, divider) - marked;
}

/**
 * Returns the paths that are still in conflict. A conflict stands while a marker or a set-aside file remains anywhere.
 * A conflict that never had either stands until its author touches the file, or finishes and so accepts it as it is.
 */
export async function unresolved(
  store: Store,
  layout: Layout,
  rework: Change,
  tree: Tree,
  paths: readonly string[],
  hasFinished: boolean,
): Promise<string[]> {
  const edits = await editsOf(store, { base: rework.result, result: tree });
  const given = new Map(edits.map(({ path, from }) => [path, from]));
  const tops = paths.map((path) => new Set(located(layout, [path]).slice(0, 1)));
  const contested = new Set(tops.flatMap((top) => [...top]));
  const touched = edits.map(({ path }) => path.replace(SET_ASIDE, ''));
  const open = paths.filter((_, at) => !hasFinished && !touched.some((path) => isUnder(path, tops[at] ?? contested)));
  for (const { path, to } of await editsOf(store, { base: rework.base, result: tree })) {
    const name = path.replace(SET_ASIDE, '');
    if (!to || SPARE.test(path) || (name === path && !given.has(path) && !isUnder(path, contested))) continue;
    const text = await textOf(store, to);
    if (name !== path || MARKER.test(text) || hasDividerLeft(await textOf(store, given.get(path) ?? null), text))
      open.push(shown(layout, name));
  }
  return [...new Set(open)];
}

/** Returns the author's tree without the spare copies that the author was given to choose from. */
export async function withoutSpares(store: Store, resolved: Change): Promise<Tree> {
  const spares = (await editsOf(store, resolved)).filter(({ path, from }) => !from && SPARE.test(path));
  return withEdits(
    store,
    resolved.result,
    spares.map(({ path }) => ({ path, to: null })),
  );
}
