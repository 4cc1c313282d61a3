import type { WaitCause } from '../../../../src-shared/log/runs';
import { oneLine } from '../../../../src-shared/text';
import { logFault } from '../../../common/diagnostics';
import type { Queueing, Wait } from '../../../terminals/load/command-queue';
import type { Journal } from '../../conversation/journal';
import type { Budget } from '../budgets';

/** A shorter wait is not logged, because it would only make the card flicker. */
const SHOWN_AFTER_MS = 1000;
/** The cause of a wait can change with every reading, and each change that is shown is an event. */
const UPDATE_EVERY_MS = 30_000;
const COPYING = 'copying dependencies and build output';

/** Puts a run's commands in the queue. It logs their waits, and stops the run's clock for them. */
export class CommandWaits {
  readonly queueing: Queueing = { turn: 'in-order', onWait: (wait) => void this.#follow(wait).catch(logFault) };
  readonly #journal: Journal;
  readonly #runId: string;
  #budget: Pick<Budget, 'pauseFor'> | undefined;
  #waiting: Promise<void> | undefined;

  constructor(journal: Journal, runId: string) {
    this.#journal = journal;
    this.#runId = runId;
  }

  keepOutOf(budget: Pick<Budget, 'pauseFor'>): void {
    this.#budget = budget;
    // A worktree that is taken early may be ahead of the run's clock.
    if (this.#waiting) void budget.pauseFor(this.#waiting);
  }

  /** Stops the clock until the promise settles, and resolves then. */
  pauseFor(waiting: Promise<unknown>): Promise<void> {
    const over = (this.#waiting = Promise.allSettled([waiting]).then(() => {}));
    void this.#budget?.pauseFor(over);
    return over;
  }

  /** Stops the clock while the run's worktree gets the user's large folders, and shows that if it takes long. */
  forCopy(copying: Promise<unknown>): void {
    const over = this.pauseFor(copying);
    const show = async (): Promise<void> => {
      if (!(await outlasts({ over }))) return;
      this.#journal.append({ type: 'run_activity', runId: this.#runId, activity: COPYING });
      await over;
      this.#journal.append({ type: 'run_activity', runId: this.#runId, activity: null });
    };
    show().catch(logFault);
  }

  async #follow(wait: Wait): Promise<void> {
    const runId = this.#runId;
    const since = Date.now();
    void this.#budget?.pauseFor(wait.over);
    const command = oneLine(wait.command, 120);
    let shown: WaitCause | undefined;
    while (await outlasts(wait, shown ? UPDATE_EVERY_MS : SHOWN_AFTER_MS)) {
      const cause = wait.cause();
      if (cause !== shown) this.#journal.append({ type: 'command_waiting', runId, command, cause, since });
      shown = cause;
    }
    if (shown) this.#journal.append({ type: 'command_waited', runId, ms: Date.now() - since });
  }
}

/** Whether a wait goes on for this long. The default is the time after which a wait is shown. */
export async function outlasts({ over }: Pick<Wait, 'over'>, ms = SHOWN_AFTER_MS): Promise<boolean> {
  const { promise, resolve } = Promise.withResolvers<boolean>();
  using _timer = setTimeout(resolve, ms, true);
  return (await Promise.race([over, promise])) === true;
}
