import pLimit from 'p-limit';
import type { Change } from '../../../../src-shared/log/changes';
import { isActive, isUnlanded, isVerifying, type Landing, type Run } from '../../../../src-shared/log/runs';
import { messageOf } from '../../../../src-shared/problem';
import { listSome } from '../../../../src-shared/text';
import { runQueued } from '../../../common/abortable';
import type { ProjectFolder } from '../../../worktrees/worktrees';
import type { Journal } from '../../conversation/journal';
import type { OpenProject } from '../../projects/open-project';
import { idsOf } from '../../runs/delivery';
import type { Scheduler } from '../../runs/scheduler';
import type { Workspaces } from '../../runs/work/workspaces';
import { warningOf } from '../landing-warnings';
import type { Landings } from '../landings';
import { recordWait } from '../transitions';
import type { Gate } from './gate';
import { isCurrent, landingAfter, returnForFix } from './verdicts';

interface Uses {
  journal: Journal;
  project: OpenProject;
  workspaces: Workspaces;
  scheduler: Scheduler;
  landings: Landings;
  gate: Gate;
}

/** Does the verifying that follows a run's end. The run's report waits for it, and the run holds no permit meanwhile. */
export class BackgroundVerify {
  /** Verify runs one at a time, so that a wide fan-out does not start many test suites at once. */
  readonly #queue = pLimit(1);
  readonly #uses: Uses;

  constructor(uses: Uses) {
    this.#uses = uses;
  }

  /** Call this just before the run ends, so that its report never counts as ready before the verifying is over. */
  follow(runId: string): void {
    const { journal, project, workspaces, scheduler, landings } = this.#uses;
    const { parentId, batchId, group } = journal.run(runId);
    if (!project.commands() || group?.kind === 'attempts' || group?.kind === 'judge') return;
    void scheduler.plan(parentId, [runId], async (signal) => {
      await scheduler.ended([runId]);
      const run = journal.run(runId);
      if (!workspaces.landsByItself(run)) {
        if (wantsVerifyAhead(project, run)) await runQueued(this.#queue, () => this.#verifyAhead(run, signal), signal);
        return;
      }
      const batch = journal.runsWhere((other) => other.batchId === batchId && other.group?.kind !== 'attempts');
      if (batch.some(isActive) || !batch.some(({ landing }) => landing.state === 'verify_failed')) return;
      await runQueued(this.#queue, () => landings.retryHeld(idsOf(batch), signal), signal);
    });
  }

  /** Verifies one of several attempts before they are judged. */
  async verifyAttempt(run: Run, signal: AbortSignal): Promise<void> {
    const { journal, project, gate } = this.#uses;
    const commands = project.commands();
    if (!commands || run.state !== 'completed' || !run.change || !isUnlanded(run)) return;
    // When judging is resumed, an attempt that has already failed by its own fault is not verified again.
    const known = run.landing.verification;
    if (known?.outcome === 'failed' && isCurrent(project, known)) return;
    const verification = await gate
      .verify([run], commands, run.change, signal)
      .finally(() => journal.append({ type: 'run_activity', runId: run.id, activity: null }));
    if (journal.run(run.id).landing === run.landing) recordWait(journal, run.id, landingAfter(project, verification));
  }

  /** Verifies work that waits for review, merged with the project as it is now. It stops if the user acts on the run. */
  async #verifyAhead(run: Run, stop: AbortSignal): Promise<void> {
    const { journal, project, workspaces, landings, gate } = this.#uses;
    const commands = project.commands();
    const isUntouched = (): boolean => {
      const now = journal.run(run.id);
      return now.state === run.state && now.landing === run.landing && (now.activity === null || isVerifying(now));
    };
    if (!commands || !isUntouched() || journal.run(run.id).activity !== null) return;

    const overtaken = new AbortController();
    const signal = AbortSignal.any([stop, overtaken.signal]);
    using _listening = journal.listen(() => {
      if (!isUntouched()) overtaken.abort();
    });
    const record = (landing: Landing): void => {
      signal.throwIfAborted();
      recordWait(journal, run.id, landing);
    };
    const below = (run.change?.builtOn ?? []).map((id) => journal.run(id)).filter(isUnlanded);
    try {
      // A failure on another branch is not for the run to fix.
      const head = await project.folder().head();
      if (head !== (run.change?.branch ?? head))
        return record({ state: 'pending', warning: await warningOf(project, workspaces, run) });
      const merged = await mergeIntoProject(project.folder(), [...below, run], signal);
      if ('conflicts' in merged) {
        const note = `It overlaps other edits in ${listSome(merged.conflicts)}, so it is verified when you land it.`;
        return record({ state: 'pending', note });
      }
      signal.throwIfAborted();
      const verification = await gate.verify([run], commands, merged, signal);
      const after = landingAfter(project, verification);
      // The earlier note holds what the run said after it was sent back, which the user has yet to read.
      record({
        ...after,
        note: [after.state === 'pending' && run.landing.note, after.note].filter(Boolean).join(' ') || undefined,
      });
      // A run that is sent back starts from the merge, where unlanded work below it would look like part of the project.
      const back = below.length === 0 && returnForFix(run, verification, merged);
      if (back) landings.sendBack(run.id, { ...back, start: { ...back.start, branch: head } });
    } catch (error) {
      if (overtaken.signal.aborted) return;
      if (stop.aborted) journal.append({ type: 'run_activity', runId: run.id, activity: null });
      else record({ state: 'pending', note: `It has not been verified yet: ${messageOf(error)}` });
    }
  }
}

/** Verify runs a subagent's code, so where the user has refused subagents a terminal it waits until they say Land. */
function wantsVerifyAhead(project: OpenProject, { state, landing }: Run): boolean {
  const isReady = state === 'completed' && landing.state === 'pending' && !landing.approved && !landing.held;
  return isReady && project.policy().changesFiles && project.ownSettings().subagentTerminal !== false;
}

/** Merges the runs' changes in order, without touching any folder, and returns the step of the last run. */
async function mergeIntoProject(
  folder: ProjectFolder,
  runs: readonly Run[],
  signal: AbortSignal,
): Promise<Change | { conflicts: string[] }> {
  const changes = runs.flatMap(({ change }) => change ?? []);
  // A landing's snapshot includes the ignored files that a change started from. Only a matching tree is reused.
  const include = changes.flatMap(({ files }) =>
    files.flatMap(({ path, status }) => (status === 'added' ? [] : [path])),
  );
  let result = await folder.snapshot({ include, signal });
  let base = result;
  for (const change of changes) {
    const { tree, conflicts } = await folder.merge(result, change, { asLanding: true });
    if (conflicts.length > 0) return { conflicts };
    [base, result] = [result, tree];
  }
  return { base, result };
}
