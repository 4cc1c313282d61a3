import { quotedName } from '../../../src-shared/log/run-names';
import { isUnlanded, type Landing, type Run, type Verification } from '../../../src-shared/log/runs';
import { ProblemError } from '../../../src-shared/problem';
import { listSome, plural } from '../../../src-shared/text';
import type { Journal } from '../conversation/journal';
import type { OpenProject } from '../projects/open-project';
import type { Workspaces } from '../runs/work/workspaces';
import { rivalsOf } from './landing-receipt';
import { recordWait } from './transitions';
import { type LandRequest, type Tried, waiting } from './try-landing';
import { heldLanding, isCurrent } from './verify/verdicts';

interface Uses {
  journal: Journal;
  project: OpenProject;
  tryLanding(runs: readonly Run[], request: LandRequest): Promise<Tried>;
}

/** Throws unless the runs' work can go into one folder as one landing. */
export function requireTogether(journal: Journal, workspaces: Workspaces, runs: readonly Run[]): void {
  const ids = new Set(runs.map(({ id }) => id));
  for (const run of runs) {
    if (!isUnlanded(run))
      throw new ProblemError(`${quotedName(run)} has no work that waits to land: its landing is ${run.landing.state}.`);
    const below = run.change?.builtOn.find((id) => !ids.has(id) && journal.run(id).landing.state !== 'landed');
    if (below)
      throw new ProblemError(
        `${quotedName(run)} built on ${quotedName(journal.run(below))}, which has not landed. Land that with it, or first.`,
      );
    const rival = rivalsOf(journal, run).find(({ id, landed }) => ids.has(id) || landed.length > 0);
    if (rival) throw new ProblemError(`There are several attempts at ${quotedName(run)}, and only one can land.`);
  }
  if (new Set(runs.map((run) => workspaces.destinationOf(run))).size > 1)
    throw new ProblemError('These runs land in different folders, so they cannot land together.');
}

/** Verifies the runs' work as one, lands all of it or none, and logs the result. Each run can be undone separately. */
export async function landTogether(uses: Uses, listed: readonly Run[], request: LandRequest): Promise<void> {
  const { journal, project } = uses;
  // A run's `builtOn` lists every run below it, so sorting by its length puts dependencies first.
  const runs = listed.toSorted((a, b) => (a.change?.builtOn.length ?? 0) - (b.change?.builtOn.length ?? 0));
  const ids = runs.map(({ id }) => id);
  const show = (activity: string | null): void =>
    journal.appendAll(ids.map((runId) => ({ type: 'run_activity', runId, activity })));

  show('landing');
  const { outcome, ...seen } = await uses.tryLanding(runs, request).catch((error: unknown) => {
    show(null);
    throw error;
  });
  if (outcome.kind === 'landed') return;
  if (outcome.kind === 'waits') {
    for (const run of runs) recordWait(journal, run.id, waiting(run, outcome, undefined));
    return;
  }

  const verification = outcome.kind === 'refused' ? seen.verification : undefined;
  const result = outcome.kind === 'conflict' ? `conflicts in ${listSome(outcome.paths)}` : 'does not pass verify';
  const tried = `Together with ${plural(runs.length - 1, 'other change')}, it ${result}.`;
  for (const { id, landing } of runs) {
    const together = { runIds: ids.filter((other) => other !== id), output: verification?.output };
    const own = afterJointFailure(project, landing, verification);
    const note = [own.state === 'verify_failed' && own.verification?.reason, tried].filter(Boolean).join(' ');
    recordWait(journal, id, { ...own, together, note });
  }
}

/** A joint failure does not show which run is at fault, so each run keeps its own verdict as long as that is valid. */
function afterJointFailure(project: OpenProject, own: Landing, joint: Verification | undefined): Landing {
  if (joint?.outcome === 'could_not_run') return heldLanding(joint);
  const { verification } = own;
  if (!verification) return own;
  const isDisproved = joint !== undefined && verification.outcome === 'could_not_run';
  if (isCurrent(project, verification) && !isDisproved) return own;
  if (!joint) return { state: 'pending' };
  return heldLanding(joint.outcome === 'already_failing' ? joint : undefined);
}
