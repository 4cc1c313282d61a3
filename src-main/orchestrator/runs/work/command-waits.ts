import { oneLine } from '../../../../src-shared/text';
import { logFault } from '../../../common/diagnostics';
import type { Queueing, Wait } from '../../../terminals/load/command-queue';
import type { Journal } from '../../conversation/journal';
import type { Budget } from '../budgets';

/** A shorter wait is not logged, because it would only make the card flicker. */
const SHOWN_AFTER_MS = 1000;

/** Puts a run's commands in the queue. It logs their waits, and stops the run's clock for them. */
export class CommandWaits {
  readonly queueing: Queueing = { turn: 'in-order', onWait: (wait) => void this.#follow(wait).catch(logFault) };
  readonly #journal: Journal;
  readonly #runId: string;
  #budget: Pick<Budget, 'pauseFor'> | undefined;

  constructor(journal: Journal, runId: string) {
    this.#journal = journal;
    this.#runId = runId;
  }

  keepOutOf(budget: Pick<Budget, 'pauseFor'>): void {
    this.#budget = budget;
  }

  async #follow(wait: Wait): Promise<void> {
    const runId = this.#runId;
    const since = Date.now();
    void this.#budget?.pauseFor(wait.over);
    const isLong = Promise.withResolvers<boolean>();
    using _timer = setTimeout(isLong.resolve, SHOWN_AFTER_MS, true);
    if (!(await Promise.race([wait.over, isLong.promise]))) return;
    const command = oneLine(wait.command, 120);
    this.#journal.append({ type: 'command_waiting', runId, command, cause: wait.cause(), since });
    await wait.over;
    this.#journal.append({ type: 'command_waited', runId, ms: Date.now() - since });
  }
}
