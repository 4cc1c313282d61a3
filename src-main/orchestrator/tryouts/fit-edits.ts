import type { Change } from '../../../src-shared/log/changes';
import { pathsOf } from '../../../src-shared/log/record';
import { isUnlanded, type Run } from '../../../src-shared/log/runs';
import type { ProjectFolder } from '../../worktrees/worktrees';
import type { Journal } from '../conversation/journal';
import { hasOpenChange, runsBelow, snapshotFor, stack, withRunsBelow } from './stack';

/** A run's change, and the waiting runs whose work is in its base. */
export interface Grounded extends Change {
  builtOn: string[];
}

interface Fitting {
  run: Run;
  /** The user's edits, as a change to the tryout's tree. */
  edits: Change;
  /** The tryout's other runs. */
  others: readonly Run[];
  /** Lets the edits replace whatever they conflict with. */
  isForced: boolean;
}

/**
 * Returns the run's change with the edits in it, or the files in which they cannot be fitted. The tryout holds more than
 * the run ever saw, so an edit may need the change to be moved onto the folder as it is now, or onto another change.
 */
export async function fitEdits(
  journal: Journal,
  folder: ProjectFolder,
  fitting: Fitting,
): Promise<Grounded | { conflicts: string[] }> {
  const { edits, isForced } = fitting;
  const wanted = await folder.files(edits);
  let conflicts = pathsOf(wanted);
  let clean: Grounded | undefined;
  let latest: Grounded | undefined;
  for await (const ground of groundsOf(journal, folder, fitting, pathsOf(wanted))) {
    const merged = await folder.merge(ground.result, edits);
    latest = ground;
    if (merged.conflicts.length > 0) {
      ({ conflicts } = merged);
      continue;
    }
    clean = { ...ground, result: merged.tree };
    // Deleting a line that the run never had merges cleanly too, and would be lost.
    const made = await folder.files({ base: ground.result, result: merged.tree });
    if (JSON.stringify(made) === JSON.stringify(wanted)) return clean;
  }
  if (clean) return clean;
  if (!isForced || !latest) return { conflicts };
  return { ...latest, result: await folder.tryouts.mergeOver(latest.result, edits) };
}

/** Yields the forms of the run's change that the edits may fit, from the least altered to the most. */
async function* groundsOf(
  journal: Journal,
  folder: ProjectFolder,
  { run, others }: Fitting,
  paths: readonly string[],
): AsyncGenerator<Grounded> {
  const own = hasOpenChange(run) ? [run] : [];
  if (run.change && own.length > 0) yield run.change;
  const below = withRunsBelow(journal, own.length > 0 ? runsBelow(journal, run) : []);
  const touched = others.filter(
    (other) =>
      isUnlanded(other) &&
      !withRunsBelow(journal, [other]).some(({ id }) => id === run.id) &&
      other.change?.files.some(({ path }) => paths.includes(path)),
  );
  const all = withRunsBelow(journal, [...below, ...touched]);
  const snapshot = await snapshotFor(folder, [...all, run]);
  for (const beneath of all.length > below.length ? [below, all] : [below]) {
    const base = await stack(folder, snapshot, beneath);
    const result = 'tree' in base ? await stack(folder, base.tree, own) : base;
    if ('tree' in base && 'tree' in result)
      yield { base: base.tree, result: result.tree, builtOn: beneath.map(({ id }) => id) };
  }
}
