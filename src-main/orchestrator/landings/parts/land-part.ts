import { quotedName } from '../../../../src-shared/log/run-names';
import { isUnlanded, type Run, type Selected } from '../../../../src-shared/log/runs';
import type { Selection } from '../../../../src-shared/log/selection';
import { ProblemError } from '../../../../src-shared/problem';
import type { Journal } from '../../conversation/journal';
import type { OpenProject } from '../../projects/open-project';
import type { Workspaces } from '../../runs/work/workspaces';
import { warningOf } from '../landing-warnings';
import type { MergeQueue } from '../merge-queue';
import { isDropped, logMoves } from '../transitions';
import type { LandRequest, Tried } from '../try-landing';
import type { Split } from './part';

interface Uses {
  journal: Journal;
  project: OpenProject;
  workspaces: Workspaces;
  queue: MergeQueue;
}

/** Throws unless the selection was made on the work that the run has now. */
export function requireSameWork(run: Run, { change }: Selection): void {
  if (run.change?.base !== change.base || run.change.result !== change.result) {
    throw new ProblemError(
      `Nothing was landed, because the work of ${quotedName(run)} has changed since you selected part of it. Look at it again, and select anew.`,
    );
  }
}

/** Whole work waits for what it built on. A part does not wait, because the run's work may change meanwhile. */
export function requireBelowLanded(journal: Journal, run: Run): void {
  const below = journal.builtOn(run).find((each) => isUnlanded(each) || isDropped(each));
  if (below) {
    throw new ProblemError(
      `Nothing was landed, because this work built on ${quotedName(below)}, not all of which has landed. Land that first.`,
    );
  }
}

/**
 * Takes a part through the merge queue by itself. If it does not land, that says nothing of the whole, so the run's
 * landing keeps its state and nothing goes back to the author.
 */
export async function landPart(uses: Uses, run: Run, split: Split, request: LandRequest): Promise<void> {
  const { journal, project, workspaces, queue } = uses;
  const { landing } = run;
  // The user has been shown the conflicts of the whole, and those of a part that they tried.
  const shown = [...(landing.conflicts ?? []), ...(landing.selected?.conflicts ?? [])];
  const asPart = { ...run, change: split.part, landing: { ...landing, conflicts: shown.length ? shown : undefined } };
  journal.append({ type: 'run_activity', runId: run.id, activity: 'landing' });
  const wasWarned = landing.warning === (await warningOf(journal, project, workspaces, run));
  const accepted = wasWarned ? await warningOf(journal, project, workspaces, asPart) : undefined;

  const tried = await queue.take(asPart, { ...request, accepted, split });
  const outcome = outcomeOf(tried);
  if (!outcome) return;
  const isWarned = tried.outcome.kind === 'waits' && tried.outcome.warnings !== undefined;
  const warning = isWarned ? await warningOf(journal, project, workspaces, run) : landing.warning;
  const selected = { ...split.selection, ...outcome };
  logMoves(journal, [{ runId: run.id, landing: { ...landing, warning, selected } }]);
}

function outcomeOf({ outcome, verification }: Tried): Omit<Selected, keyof Selection> | null {
  switch (outcome.kind) {
    case 'landed':
      return null;
    case 'waits':
      return { state: 'pending', note: outcome.note };
    case 'conflict':
      return { state: 'conflict', conflicts: outcome.paths, note: outcome.detail };
    case 'refused': {
      // The reason for a plain failure blames the change, which here may only lack the rest.
      const isPlain = verification?.outcome === 'failed' && !verification.cause;
      return { state: 'verify_failed', verification, note: isPlain ? undefined : verification?.reason };
    }
  }
}
