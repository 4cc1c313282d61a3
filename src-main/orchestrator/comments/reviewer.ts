import { z } from 'zod';
import type { Reviewed } from '../../../src-shared/log/comments';
import { runName } from '../../../src-shared/log/run-names';
import { isActive, type Run, type RunSpec } from '../../../src-shared/log/runs';
import { ProblemError } from '../../../src-shared/problem';
import { cutMiddle, plural } from '../../../src-shared/text';
import { newId } from '../../storage/ids';
import type { ProjectFolder } from '../../worktrees/worktrees';
import type { Journal } from '../conversation/journal';
import { applyAll } from '../landings/parts/part';
import type { OpenProject } from '../projects/open-project';
import { turnLimitReached } from '../runs/budgets';
import type { Assigner } from '../runs/delegation/assigner';
import type { Parent } from '../runs/delegation/parent';
import { unlandedAbove } from '../runs/dependencies';
import type { Scheduler } from '../runs/scheduler';
import { hasOpenChange } from '../tryouts/stack';
import { answerSchema } from './findings';

interface Uses {
  journal: Journal;
  project: OpenProject;
  scheduler: Scheduler;
  assigner: Assigner;
  main: Parent;
}

type ReviewTask = NonNullable<RunSpec['reviews']>;

const INSTRUCTION =
  'Review only the changes below. They are in place in your folder, where git may also show other work. Give each finding the path and the line that the file has in your folder. If you find no defect, give an empty list.';

/** Starts `reviewer` on these changes. A change that conflicts with the others gets a reviewer of its own. */
export async function startReview(uses: Uses, changes: readonly Reviewed[], signal: AbortSignal): Promise<void> {
  const { journal, project, scheduler, assigner, main } = uses;
  project.requireSettings();
  project.requireDelegation();
  const folder = project.folder();
  const agent = assigner.findAgent('reviewer', ['read']);
  const outputSchema = z.toJSONSchema(answerSchema);
  const batchId = newId();
  const specs: RunSpec[] = [];
  for (const reviews of await putInPlace(journal, folder, changes, signal)) {
    const context = await contextOf(journal, folder, reviews.changes, main.reportLimit());
    const task = { goal: goalOf(journal, reviews.changes), context, outputSchema };
    specs.push({ ...assigner.specOf(main, task, agent), batchId, reviews });
  }

  signal.throwIfAborted();
  const isAtIt = (run: Run): boolean =>
    isActive(run) && changes.some(({ id }) => run.reviews?.changes.some((other) => other.id === id));
  if (journal.runsWhere(isAtIt).length > 0)
    throw new ProblemError('A reviewer is already at work on this. Wait for it, or stop it first.');
  const { spending } = journal;
  const limit = turnLimitReached(spending.of(spending.turnId), project.settings().delegation, specs.length);
  if (limit) {
    const message = `No review was started: that would pass ${limit}. Raise it, or send a new message and then try again.`;
    throw new ProblemError(message, 'delegation');
  }
  scheduler.submit(specs);
}

/** Makes the trees that the reviewers read: the project as it is now, with the work that it lacks merged in. */
async function putInPlace(
  journal: Journal,
  folder: ProjectFolder,
  changes: readonly Reviewed[],
  signal: AbortSignal,
): Promise<ReviewTask[]> {
  const ownTask = (change: Reviewed): ReviewTask | undefined => {
    const tree = lackedBy(journal, change).at(-1)?.change?.result;
    return tree === undefined ? undefined : { tree, changes: [change] };
  };
  // One pending change is read exactly as the review shows it.
  const only = changes.length === 1 && changes[0] && ownTask(changes[0]);
  if (only) return [only];

  const include = journal.record.flatMap(({ inProject, files }) => (inProject ? files.map(({ path }) => path) : []));
  const together: ReviewTask = { tree: await folder.snapshot({ include, signal }), changes: [] };
  const apart: ReviewTask[] = [];
  const merged = new Set<Run>();
  for (const change of changes) {
    signal.throwIfAborted();
    const lacked = lackedBy(journal, change).filter((run) => !merged.has(run));
    const tree = await applyAll(
      folder,
      together.tree,
      lacked.flatMap((run) => run.change ?? []),
    );
    const own = tree === null ? ownTask(change) : undefined;
    if (own) apart.push(own);
    if (tree === null) continue;
    together.tree = tree;
    together.changes.push(change);
    for (const run of lacked) merged.add(run);
  }
  return [together, ...apart].filter((task) => task.changes.length > 0);
}

/** Lists the runs whose work a change needs and the project does not have, in the order in which to merge them. */
function lackedBy(journal: Journal, { runId, work }: Reviewed): Run[] {
  if (runId === null) return [];
  const run = journal.run(runId);
  const isShown = work.some(({ change }) => change.result === run.change?.result);
  if (!hasOpenChange(run) || !isShown) return unlandedAbove(journal, run);
  const below = journal.builtOn(run);
  return [...below.filter(({ landing }) => landing.state !== 'landed'), run];
}

function goalOf(journal: Journal, changes: readonly Reviewed[]): string {
  const [first] = changes;
  if (changes.length > 1) return `Review: ${plural(changes.length, 'change')}`;
  return first?.runId ? `Review: ${runName(journal.run(first.runId))}` : 'Review: the changes';
}

async function contextOf(
  journal: Journal,
  folder: ProjectFolder,
  changes: readonly Reviewed[],
  room: number,
): Promise<string> {
  const share = Math.floor(room / changes.length);
  const parts = [INSTRUCTION];
  for (const { runId, work } of changes) {
    const patches: string[] = [];
    const files = new Set<string>();
    for (const { change, paths } of work) {
      for (const path of paths ?? (await folder.files(change)).map((file) => file.path)) files.add(path);
      for (const path of paths ?? [undefined]) patches.push(await folder.diff(change, path));
    }
    parts.push(
      runId === null ? '## A change' : `## The change for this task\n${cutMiddle(journal.run(runId).goal, share / 8)}`,
      `Files: ${cutMiddle([...files].join(', '), Math.max(share / 4, 300))}`,
      cutMiddle(patches.join(''), share, 'read the files'),
    );
  }
  return parts.join('\n\n');
}
