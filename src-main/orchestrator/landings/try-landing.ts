import { quotedName } from '../../../src-shared/log/run-names';
import type { Landing, Run } from '../../../src-shared/log/runs';
import { ProblemError } from '../../../src-shared/problem';
import { listSome } from '../../../src-shared/text';
import { KeptChangingError } from '../../worktrees/apply/kept-changing';
import type { Conflicted, LandOptions, LandOutcome, MergedInSteps, Taken } from '../../worktrees/worktrees';
import type { Journal } from '../conversation/journal';
import type { OpenProject } from '../projects/open-project';
import type { Workspaces } from '../runs/work/workspaces';
import { joinReceipts, type Passage, receiptOfLanding, rivalsOf } from './landing-receipt';
import { warningOf } from './landing-warnings';
import type { Split } from './parts/part';
import { type Receipt, writeRecorded } from './receipts';
import { planUndo } from './undo/undo-plan';
import { receiptOfUndo } from './undo/undo-receipt';
import type { Checked, Gate } from './verify/gate';
import { heldLanding, type Return, returnForFix } from './verify/verdicts';
import type { Trials } from './verify/verify';

const CONFLICT_RETURNS = 2;

interface Uses {
  journal: Journal;
  project: OpenProject;
  workspaces: Workspaces;
  gate: Gate;
}

export interface LandRequest {
  signal: AbortSignal;
  /** Skips the verify command and any hold. */
  anyway?: boolean;
  side?: 'user' | 'subagent';
  /** Verifies the runs' work as one, and lands all of it or none. */
  together?: boolean;
  /** Nobody asked for this landing, so it goes ahead only while the mode lands work by itself. */
  unasked?: boolean;
  /** When an agent asks for the landing, this is the turn that the agent is working on. */
  turnId?: string;
  /** The warning that the user was shown when they chose Land for this single run. */
  accepted?: string;
  /** Lands past a warning that has not been shown yet. */
  ignoresWarnings?: boolean;
  /** This is set when the change that lands is only a part of its run's work. */
  split?: Split;
}

/** Makes runs that are tried as one independent of each other, as those of the merge queue are. */
export interface Convoy {
  trials: Trials;
  /** Is told of each run that conflicts, by its index. The rest go on without it. */
  leaveOut(index: number, conflict: Conflicted | null): void;
}

/** The outcome for work that has not failed, but cannot be written now. */
export interface Waits {
  kind: 'waits';
  note?: string;
  /** The warnings, by run id. */
  warnings?: Map<string, string>;
}

class Warned extends Error {
  readonly warnings: Map<string, string>;

  constructor(warnings: Map<string, string>) {
    super([...warnings.values()].join(' '));
    this.warnings = warnings;
  }
}

export interface Tried extends Pick<Checked, 'verification'> {
  outcome: Exclude<LandOutcome, { kind: 'overlap' }> | Waits;
}

/**
 * Takes the runs' changes through their folder's queue as one write, and logs the write if it happens. If a rival
 * attempt has already landed, the same write undoes it.
 */
export async function tryLanding(
  uses: Uses,
  given: readonly Run[],
  request: LandRequest,
  convoy?: Convoy,
): Promise<Tried> {
  const { journal, project, workspaces, gate } = uses;
  const { signal, anyway, side, turnId, split } = request;
  const commands = project.commands();
  /** The runs that have not been left out. */
  let runs = given;
  const destination = runs[0] ? workspaces.destinationOf(runs[0]) : null;
  const rivals = runs.flatMap((run) => rivalsOf(journal, run)).filter(({ landed }) => landed.length > 0);
  const undoing = rivals.map(({ id }) => ({ ...planUndo(uses, { runId: id }), givesUp: true }));
  let seen: Checked = { mayWrite: false };

  const requireNoWarning = async (): Promise<void> => {
    const warnings = new Map<string, string>();
    for (const run of request.ignoresWarnings ? [] : runs) {
      const warning = await warningOf(journal, project, workspaces, run);
      if (warning && warning !== request.accepted) warnings.set(run.id, warning);
    }
    if (warnings.size > 0) throw new Warned(warnings);
  };
  const check = async ({ result, steps }: MergedInSteps): Promise<string | null> => {
    seen = await gate.checkMerge(
      runs,
      { base: steps[undoing.length]?.base ?? result, result },
      request,
      convoy?.trials,
    );
    return seen.mayWrite ? result : null;
  };
  const receiptOf = async ({ steps, ...whole }: MergedInSteps): Promise<Receipt> => {
    // The user may have switched branches while the landing waited or was verified.
    await requireNoWarning();
    const step = (index: number): Taken => steps[index] ?? whole;
    const verification: Passage['verification'] = commands ? (seen.verification ?? 'skipped') : undefined;
    const absent = steps.flatMap(({ files = [] }) =>
      files.filter(({ outcome }) => outcome === 'absent' || outcome === 'gone'),
    );
    if (absent.length > 0)
      throw cannotReplace(rivals, `${listSome(absent.map(({ path }) => path))} lacks the changes of`);
    const undone = undoing.map((plan, index) => receiptOfUndo(journal, project.folder(), plan, step(index)));
    // Runs that only shared a write have nothing to do with each other.
    const partners = convoy && !seen.verification ? [] : runs;
    const landed = runs.map((run) => {
      const index = given.indexOf(run);
      const together = partners.filter((other) => other !== run).map(({ id }) => id);
      const passage = { inProject: destination === null, verification, side, together, turnId, split };
      return receiptOfLanding(journal, project.folder(), journal.run(run.id), step(undoing.length + index), passage);
    });
    return joinReceipts(await Promise.all([...undone, ...landed]));
  };

  const leaveOut: LandOptions['leaveOut'] = (index, conflict) => {
    runs = runs.filter((run) => run !== given[index]);
    convoy?.leaveOut(index, conflict);
  };

  try {
    await requireNoWarning();
    const steps = [...undoing.map(({ reversal }) => reversal), ...runs.flatMap(({ change }) => change ?? [])];
    const options: Omit<LandOptions, 'id'> = {
      signal,
      side: side && (side === 'user' ? 'ours' : 'theirs'),
      // The chosen side applies only to the conflicts that were shown. A newer conflict is shown to the user first.
      settles: runs[0]?.landing.conflicts,
      regenerate: gate.lockFileRebuilder(runs, signal),
      check: commands && !anyway ? check : undefined,
      leaveOut: convoy && runs.length > 1 ? leaveOut : undefined,
    };
    const outcome = await writeRecorded(journal, await workspaces.folderOf(destination), steps, options, receiptOf);
    if (outcome.kind === 'overlap') throw cannotReplace(rivals, `later edits to ${listSome(outcome.paths)} overlap`);
    const { waits, verification } = seen;
    return { outcome: outcome.kind === 'refused' && waits ? { kind: 'waits', note: waits } : outcome, verification };
  } catch (error) {
    if (error instanceof Warned)
      return { outcome: { kind: 'waits', warnings: error.warnings }, verification: seen.verification };
    if (error instanceof KeptChangingError) return { outcome: { kind: 'waits', note: error.message } };
    throw error;
  }
}

function cannotReplace(rivals: readonly Run[], cause: string): ProblemError {
  return new ProblemError(
    `Nothing was changed, because ${cause} the attempt that has landed. Undo ${listSome(rivals.map((rival) => quotedName(rival)))} first, where you can choose for each file.`,
  );
}

/** Returns the new landing of a run that was tried alone, and what to send back to it. Returns null if it landed. */
export function afterTrying(run: Run, { outcome, verification }: Tried): { landing: Landing; back?: Return } | null {
  switch (outcome.kind) {
    case 'landed':
      return null;
    case 'waits':
      return { landing: waiting(run, outcome, verification) };
    case 'conflict': {
      const { paths, rework, detail } = outcome;
      const landing = { state: 'conflict', conflicts: paths, note: detail } as const;
      if (!rework || run.returned.conflict >= CONFLICT_RETURNS) return { landing };
      const start = { base: rework.base, tree: rework.result, builtOn: [], conflicts: paths };
      return {
        landing,
        back: { cause: 'conflict', start, message: conflictMessage(outcome, run.returned.conflict > 0) },
      };
    }
    case 'refused':
      return { landing: heldLanding(verification), back: returnForFix(run, verification, outcome.merged) };
  }
}

export function waiting({ id, landing }: Run, { note, warnings }: Waits, verification: Tried['verification']): Landing {
  const passed = [verification, landing.verification].find((each) => each?.outcome === 'passed');
  const alone = warnings && !warnings.has(id) ? 'It waits, because other work that was to land with it does.' : note;
  const together = passed && !verification ? landing.together : undefined;
  return { state: 'pending', verification: verification ?? passed, together, note: alone, warning: warnings?.get(id) };
}

/** Writes the message for a run whose work comes back with a conflict. The run's folder then holds the merged state. */
function conflictMessage(
  conflict: { paths: readonly string[]; detail: string; advice?: string },
  isAgain: boolean,
): string {
  return [
    isAgain &&
      'Your work still cannot land: either a marker or a file that was set aside was left, or the folder has changed again. The merge has been made afresh, so look at each file below before you edit it.',
    `Your changes conflict with others made meanwhile, in ${listSome(conflict.paths, 50)}. Below, "this work" is yours, and "the folder" is where it is to land.`,
    conflict.detail,
    'Your own folder now holds the merged state. Settle each conflict so that the intent of both sides is kept, then say that you are done.',
    conflict.advice,
  ]
    .filter(Boolean)
    .join('\n\n');
}
