import { isActive } from '../../../../src-shared/log/runs';
import { abortable } from '../../../common/abortable';
import { idsOf } from '../../runs/delivery';
import type { Team } from '../../team';
import { landsByItself } from '../landing-policy';
import { commandsOf } from './gate';
import { verifyAhead, wantsVerifyAhead } from './verify-ahead';

/** Does the verifying that follows a run's end. The run's report waits for it, and the run holds no slot meanwhile. */
export class AfterRuns {
  readonly #team: Team;
  #queue: Promise<unknown> = Promise.resolve();

  constructor(team: Team) {
    this.#team = team;
  }

  /** Call it just before the run ends, so that there is no moment at which its report counts as ready. */
  follow(runId: string): void {
    const team = this.#team;
    const { journal, scheduler, landings } = team;
    const { parentId, batchId, group } = journal.run(runId);
    if (!commandsOf(team) || group?.kind === 'attempts' || group?.kind === 'judge') return;
    void scheduler.plan(parentId, [runId], async (signal) => {
      await scheduler.ended([runId]);
      const run = journal.run(runId);
      if (!landsByItself(team, run)) {
        if (wantsVerifyAhead(team, run)) await this.#inTurn(() => verifyAhead(team, run, signal), signal);
        return;
      }
      const batch = journal.runsWhere((other) => other.batchId === batchId && other.group?.kind !== 'attempts');
      if (batch.some(isActive) || !batch.some(({ landing }) => landing.state === 'verify_failed')) return;
      await this.#inTurn(() => landings.retryHeld(idsOf(batch), signal), signal);
    });
  }

  /** One at a time, so that a wide fan-out does not start as many test suites at once. */
  #inTurn(work: () => Promise<void>, signal: AbortSignal): Promise<void> {
    const done = abortable(this.#queue, signal).then(work);
    this.#queue = Promise.allSettled([this.#queue, done]).then(() => {});
    return done;
  }
}
