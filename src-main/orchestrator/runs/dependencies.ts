import type { Start } from '../../../src-shared/log/events';
import { runName } from '../../../src-shared/log/run-names';
import { isUnlanded, type Run } from '../../../src-shared/log/runs';
import { changesFiles } from '../../../src-shared/settings/toolsets';
import { listSome } from '../../../src-shared/text';
import { Ending } from '../../loop/run';
import type { Journal } from '../conversation/journal';
import type { OpenProject } from '../projects/open-project';
import { reworkOf } from './rework';
import type { Launch } from './scheduler';
import type { Workspaces } from './work/workspaces';

interface Uses {
  journal: Journal;
  project: OpenProject;
  workspaces: Workspaces;
}

/** Returns the name by which a model or a user is told of a run. */
export function nameOf(run: Run): string {
  return `${run.id} (${runName(run, 50)})`;
}

/** Returns the runs whose results this run builds on. Of a contest's attempts, only the chosen one counts. */
export function dependenciesOf(journal: Journal, run: Run): Run[] {
  const named = run.after.map((id) => journal.run(id));
  return named.filter((other) => other.group?.kind !== 'attempts' || chosenOf(named, other) === other);
}

function chosenOf(runs: readonly Run[], attempt: Run): Run | undefined {
  const rivals = runs.filter(({ group }) => group?.id === attempt.group?.id);
  if (rivals.length === 1) return attempt;
  return rivals.find(({ landed }) => landed.length > 0) ?? rivals.find(({ rank }) => rank === 1);
}

/** Throws unless every dependency has completed. */
export function requireDependencies(journal: Journal, run: Run): void {
  const taken = dependenciesOf(journal, run);
  const failed = taken.find(({ state }) => state !== 'completed');
  if (failed) throw new Ending('aborted', `It depends on run ${nameOf(failed)}, which ended as ${failed.state}.`);
  const unchosen = run.after
    .map((id) => journal.run(id))
    .find(({ group }) => group?.kind === 'attempts' && !taken.some((other) => other.group?.id === group.id));
  if (unchosen) throw new Ending('aborted', `It depends on the attempts at ${nameOf(unchosen)}, and none was chosen.`);
}

/** Returns the dependencies whose work the parent's folder does not have yet, in the order in which to apply them. */
function unlandedBelow(journal: Journal, run: Run): Run[] {
  const seen = new Set<string>();
  const visit = (above: Run): Run[] =>
    dependenciesOf(journal, above).flatMap((below) => {
      if (seen.has(below.id)) return [];
      seen.add(below.id);
      return [...visit(below), ...(isUnlanded(below) ? [below] : [])];
    });
  return visit(run);
}

/** Returns the run above this one whose pending change holds what this one landed, after the runs that it built on. */
export function unlandedAbove(journal: Journal, run: Run): Run[] {
  if (run.parentId === null || !run.landed.some(({ inProject }) => !inProject)) return [];
  const parent = journal.run(run.parentId);
  if (!isUnlanded(parent)) return unlandedAbove(journal, parent);
  const below = journal.builtOn(parent);
  return [...below.filter(isUnlanded), parent];
}

/** Returns what the run's worktree is made from, or null when the run can read its parent's folder as it is. */
export function startOf(uses: Uses, run: Run, launch: Launch): Promise<Start> | null {
  const { journal, workspaces } = uses;
  if (run.reviews)
    return Promise.resolve({ base: run.reviews.tree, tree: run.reviews.tree, builtOn: [], conflicts: [] });
  const rework = reworkOf(journal, run.id) ?? launch.rework;
  if (rework) return Promise.resolve(rework);
  if (run.change?.files.length && run.landing.state !== 'landed') {
    const { base, result, builtOn, branch } = run.change;
    return Promise.resolve({ base, tree: result, builtOn, conflicts: [], branch });
  }
  // A run whose parent has ended starts from the project, which may not have the run's own earlier work yet.
  const above = workspaces.destinationOf(run) === null ? unlandedAbove(journal, run) : [];
  const below = [...above, ...unlandedBelow(journal, run)];
  // A program that only reads still needs a folder of its own, in which its sandbox can hold it.
  return changesFiles(run.tools) || run.isolation || below.length ? freshStart(uses, run, below, launch) : null;
}

async function freshStart(uses: Uses, run: Run, below: readonly Run[], launch: Launch): Promise<Start> {
  const { journal, project, workspaces } = uses;
  // A run with dependencies needs its own snapshot, because the batch's was taken before they landed.
  const shared = run.after.length === 0 ? launch.snapshot : undefined;
  // Ignored files that were part of the work are included, but not the user's own that a run overwrote, like secrets.
  const include = [run, ...dependenciesOf(journal, run)].flatMap(({ id, evidence }) => {
    const captured = journal.eventsOf(id).flatMap((event) => (event.type === 'run_captured' ? event.change.files : []));
    return [...new Set(evidence.written).intersection(new Set(captured.map(({ path }) => path)))];
  });
  const branch = await (shared && launch.branch ? launch.branch : project.folder().head());
  let tree = await (shared ?? (await workspaces.folderOf(run.parentId)).snapshot({ include }));
  for (const other of below) {
    if (!other.change) continue;
    const merged = await project.folder().merge(tree, other.change, { asLanding: true });
    if (merged.conflicts.length) {
      const reason = `It cannot build on run ${nameOf(other)}, whose changes conflict in ${listSome(merged.conflicts)}. Land that run, then resume this one.`;
      throw new Ending('failed', reason);
    }
    tree = merged.tree;
  }
  return { base: tree, tree, builtOn: below.map(({ id }) => id), conflicts: [], branch };
}
