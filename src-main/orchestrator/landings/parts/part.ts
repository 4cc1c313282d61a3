import type { Change } from '../../../../src-shared/log/changes';
import type { EventBody } from '../../../../src-shared/log/events';
import { takesBackWarning } from '../../../../src-shared/log/landing-states';
import { pathsOf } from '../../../../src-shared/log/record';
import type { Captured, Landing, Run } from '../../../../src-shared/log/runs';
import type { Selection } from '../../../../src-shared/log/selection';
import type { ProjectFolder, Tree } from '../../../worktrees/worktrees';
import type { Journal } from '../../conversation/journal';
import { reworkOf } from '../../runs/rework';

/** A run's change, cut in two. The part leads from the base to a tree in between, and the rest from there to the result. */
export interface Split {
  selection: Selection;
  part: Captured;
  rest: Captured;
}

export async function split(folder: ProjectFolder, change: Captured, selection: Selection): Promise<Split> {
  const between = await folder.select(change, selection.files);
  const [part, rest] = await Promise.all([
    withTrees(folder, change, { base: change.base, result: between }),
    withTrees(folder, change, { base: between, result: change.result }),
  ]);
  return { selection, part, rest };
}

/** Returns the captured work as it is between other trees. Only the files that it still changes can take anything back. */
export async function withTrees(folder: ProjectFolder, change: Captured, trees: Change): Promise<Captured> {
  const files = await folder.files(trees);
  const takesBack = [...new Set(change.takesBack).intersection(new Set(pathsOf(files)))];
  return { ...change, ...trees, files, takesBack: takesBack.length > 0 ? takesBack : undefined };
}

/** Returns the warning for a run whose change becomes `next`. Any other cause of a warning shows again when it lands. */
export function warningFor({ change, landing }: Pick<Run, 'change' | 'landing'>, next: Captured): Landing['warning'] {
  const warning = takesBackWarning(next);
  return change && warning === takesBackWarning(change) ? landing.warning : warning;
}

/** Applies the changes to a tree in order. Returns null if one of them conflicts. */
export async function applyAll(folder: ProjectFolder, onto: Tree, changes: readonly Change[]): Promise<Tree | null> {
  let tree = onto;
  for (const { base, result } of changes) {
    const merged = await folder.merge(tree, { base, result });
    if (merged.conflicts.length > 0) return null;
    tree = merged.tree;
  }
  return tree;
}

/**
 * A run that has a conflict left to settle goes on from a merge of all its work. When parts land or are undone, that
 * merge's base has to follow. Otherwise the run's next change would repeat a part that has landed, or lack one.
 */
export async function reworkAfter(
  journal: Journal,
  folder: ProjectFolder,
  runId: string,
  changes: readonly Change[],
): Promise<EventBody[]> {
  const start = reworkOf(journal, runId);
  const base = start && (await applyAll(folder, start.base, changes));
  return base ? [{ type: 'rework_saved', runId, start: { ...start, base } }] : [];
}
