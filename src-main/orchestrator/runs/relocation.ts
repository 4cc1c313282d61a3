import { addAbortListener } from 'node:events';
import { machineTitle } from '../../../src-shared/log/machine-words';
import { messageOf, ProblemError } from '../../../src-shared/problem';
import { LeaseRanOut } from '../../workspaces/remote/session/lost';
import type { Journal } from '../conversation/journal';
import type { Placement } from './placement';
import type { Launch } from './scheduler';

/** A run that needs more new workspaces than this, in one job, fails. */
const MOST_NEW_WORKSPACES = 5;
const UNDER_WAY =
  'You go on in a new workspace, with your files as they were after your last finished step. A command that was under way may have run in part or in full, and was not run again. Only some of its changes may be there, so check before you repeat it.';

interface Job {
  journal: Journal;
  runId: string;
  placement: Placement;
  /** Aborting this ends the run. */
  controller: AbortController;
  work(this: void, launch: Launch, controller: AbortController): Promise<string>;
}

/**
 * Does a job, and goes on in a new workspace, as after a Resume, in two cases. A machine ends a workspace while this
 * computer sleeps. And a machine may turn out to give no workspace at all, while the project has another.
 */
export async function workWherePossible(job: Job, first: Launch): Promise<string> {
  const { journal, runId, placement, controller, work } = job;
  for (let tries = 0, launch = first; ; tries++) {
    if (!placement.machine) return work(launch, controller);
    const own = new AbortController();
    const since = journal.eventsOf(runId).length;
    const hasLogged = (type: string): boolean =>
      journal.eventsOf(runId).some((event, at) => at >= since && event.type === type);
    let remedy: 'renew' | 'move' | undefined;
    using _stop = addAbortListener(controller.signal, () => own.abort(controller.signal.reason));
    using _end = addAbortListener(own.signal, () => {
      const { reason } = own.signal as { reason: unknown };
      const isUnopened = reason instanceof ProblemError && reason.fix === 'machines' && !hasLogged('worktree_taken');
      if (tries < MOST_NEW_WORKSPACES)
        remedy = reason instanceof LeaseRanOut ? 'renew' : isUnopened && placement.hasOthers() ? 'move' : undefined;
      if (!remedy) controller.abort(reason);
    });
    try {
      return await work(launch, own);
    } catch (error) {
      if (!remedy || controller.signal.aborted) throw error;
    }

    const cause = messageOf(own.signal.reason);
    if (remedy === 'move') {
      await placement.move(cause);
      journal.append({ type: 'run_started', runId, ...(await placement.describe()) });
    } else {
      journal.warn(runId, `${cause} The run went on in a new workspace, with its files as they were last fetched.`);
    }
    // What the run has saved since takes the place of what it was launched with.
    if (hasLogged('run_captured')) launch = {};
    if (journal.run(runId).steps === 0) continue;
    const moved = `You now work on ${machineTitle(placement.machine?.name)}. Your latest tool calls may not have run.`;
    const text = `From the app: ${cause} ${remedy === 'move' ? moved : UNDER_WAY}`;
    journal.append({ type: 'message', runId, origin: 'app', text });
  }
}
