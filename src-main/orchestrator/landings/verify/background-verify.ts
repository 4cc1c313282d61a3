import pLimit from 'p-limit';
import { isActive, isUnlanded, type Run } from '../../../../src-shared/log/runs';
import { runQueued } from '../../../common/abortable';
import type { Journal } from '../../conversation/journal';
import type { OpenProject } from '../../projects/open-project';
import { idsOf } from '../../runs/delivery';
import type { Scheduler } from '../../runs/scheduler';
import type { Workspaces } from '../../runs/work/workspaces';
import type { Landings } from '../landings';
import { recordWait } from '../transitions';
import type { Gate } from './gate';
import { isCurrent, landingAfter } from './verdicts';
import { VerifyAhead } from './verify-ahead';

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
  /** Several runs of a batch may end at once, and only the first finds held work to try again. */
  readonly #retries = pLimit(1);
  readonly #ahead: VerifyAhead;
  readonly #uses: Uses;

  constructor(uses: Uses) {
    this.#uses = uses;
    this.#ahead = new VerifyAhead(uses);
  }

  /** Call this just before the run ends, so that its report never counts as ready before the verifying is over. */
  follow(runId: string): void {
    const { journal, project, workspaces, scheduler, landings } = this.#uses;
    const { parentId, batchId, group } = journal.run(runId);
    if (!project.commands() || group?.kind === 'attempts' || group?.kind === 'judge') return;
    void scheduler.coordinate(parentId, [runId], async (signal) => {
      await scheduler.ended([runId]);
      const run = journal.run(runId);
      if (!workspaces.landsByItself(run)) {
        if (wantsVerifyAhead(project, run)) await this.#ahead.verify(run, signal);
        return;
      }
      const batch = journal.runsWhere((other) => other.batchId === batchId && other.group?.kind !== 'attempts');
      if (batch.some(isActive) || !batch.some(({ landing }) => landing.state === 'verify_failed')) return;
      await runQueued(this.#retries, () => landings.retryHeld(idsOf(batch), signal), signal);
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
}

/** Verify runs a subagent's code, so where the user has refused subagents a terminal it waits until they say Land. */
function wantsVerifyAhead(project: OpenProject, { state, landing }: Run): boolean {
  const isReady = state === 'completed' && landing.state === 'pending' && !landing.approved && !landing.held;
  return isReady && project.policy().changesFiles && project.ownSettings().subagentTerminal !== false;
}
