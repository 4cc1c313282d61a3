import { pathsOf } from '../../../src-shared/log/record';
import { quotedName } from '../../../src-shared/log/run-names';
import { isUnlanded, type Run } from '../../../src-shared/log/runs';
import { ProblemError } from '../../../src-shared/problem';
import { listSome } from '../../../src-shared/text';
import type { ProjectFolder, Tree } from '../../worktrees/worktrees';
import type { Journal } from '../conversation/journal';

/** Whether the run has a change that its folder does not have, be that waiting or given up. */
export function hasOpenChange({ change, landing }: Run): boolean {
  return !!change?.files.length && (landing.state !== 'landed' || landing.followUpDiscarded === true);
}

/** Returns the waiting runs whose work a run's change was made on. */
export function runsBelow(journal: Journal, run: Run): Run[] {
  return journal.builtOn(run).filter(isUnlanded);
}

/** Returns the runs and those that they built on, each once, in an order in which they can be merged. */
export function withRunsBelow(journal: Journal, runs: readonly Run[]): Run[] {
  return [...new Set(runs.flatMap((run) => [...withRunsBelow(journal, runsBelow(journal, run)), run]))];
}

/** Snapshots the folder, with the ignored files that these runs' changes started from, as a landing would. */
export function snapshotFor(folder: ProjectFolder, runs: readonly Run[], signal?: AbortSignal): Promise<Tree> {
  const files = runs.flatMap(({ change }) => change?.files ?? []);
  return folder.snapshot({ include: pathsOf(files.filter(({ status }) => status !== 'added')), signal });
}

/** Merges the runs' changes into a tree in order, and stops at the first that conflicts. */
export async function stack(
  folder: ProjectFolder,
  onto: Tree,
  runs: readonly Run[],
): Promise<{ tree: Tree } | { run: Run; conflicts: string[] }> {
  let tree = onto;
  for (const run of runs) {
    if (!run.change) continue;
    const merged = await folder.merge(tree, run.change, { asLanding: true });
    if (merged.conflicts.length > 0) return { run, conflicts: merged.conflicts };
    ({ tree } = merged);
  }
  return { tree };
}

/** Merges the runs' changes on the folder as it is now. A conflict is thrown, with both of its sides named. */
export async function stackOnFolder(folder: ProjectFolder, runs: readonly Run[], signal: AbortSignal): Promise<Tree> {
  const snapshot = await snapshotFor(folder, runs, signal);
  const stacked = await stack(folder, snapshot, runs);
  if ('tree' in stacked) return stacked.tree;
  const { run, conflicts } = stacked;
  const rivals = runs
    .slice(0, runs.indexOf(run))
    .filter(({ change }) => change?.files.some(({ path }) => conflicts.includes(path)));
  const alone = await stack(folder, snapshot, [...runs.filter(({ id }) => run.change?.builtOn.includes(id)), run]);
  throw new ProblemError(
    rivals.length > 0 && 'tree' in alone
      ? `${quotedName(run)} conflicts with ${listSome(
          rivals.map((rival) => quotedName(rival)),
          3,
        )} in ${listSome(conflicts)}. Try them one at a time.`
      : `${quotedName(run)} conflicts with your folder in ${listSome(conflicts)}. Choose Land to have its author settle that, and then try it.`,
  );
}
