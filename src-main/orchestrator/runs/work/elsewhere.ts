import { logFault } from '../../../common/diagnostics';
import type { Machine } from '../../../workspaces/machine';
import type { Journal } from '../../conversation/journal';
import { type CommandWaits, outlasts } from './command-waits';
import type { Where } from './open-elsewhere';

/** A pod's deadline is beyond the run's own limit, whose clock stops while the run waits for a model or its children. */
const SPARE_SECONDS = { usual: 3600, delegating: 24 * 3600 };

/** The other machine that a run works on. */
export interface Elsewhere {
  machine: Machine;
  /** Ends the run's job. */
  onLost(this: void, reason: unknown): void;
}

/** Asks for a run's workspace on a machine. The waits for it and for its link show on the card, and stop the clock. */
export function whereToWork(
  journal: Journal,
  runId: string,
  { machine, onLost }: Elsewhere,
  waits: CommandWaits,
): Where {
  const { timeoutSeconds, tools, parentId } = journal.run(runId);
  let shown: string | null = null;
  let link: PromiseWithResolvers<void> | undefined;

  const show = (cause: string | null): void => {
    if (cause === shown || journal.run(runId).state !== 'running') return;
    shown = cause;
    journal.append({ type: 'machine_waiting', runId, cause });
  };
  const showWhile = async (waiting: Promise<unknown>, cause: string): Promise<void> => {
    const over = waits.pauseFor(waiting);
    if ((await outlasts({ over })) && shown === null) show(cause);
    await over;
    show(null);
  };

  return {
    machine,
    runId,
    deadlineSeconds: Math.ceil(timeoutSeconds) + SPARE_SECONDS[tools.includes('subagent') ? 'delegating' : 'usual'],
    patienceSeconds: parentId === null ? undefined : timeoutSeconds,
    onWaiting: show,
    onOpening: (opening) => void showWhile(opening, `Preparing its workspace on ${machine.name}`).catch(logFault),
    onLink(isUp) {
      link?.resolve();
      link = isUp ? undefined : Promise.withResolvers();
      if (link) showWhile(link.promise, `Reconnecting to ${machine.name}`).catch(logFault);
    },
    onLost(reason) {
      link?.resolve();
      onLost(reason);
    },
  };
}
