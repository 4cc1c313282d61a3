import type { Run } from '../../../src-shared/log/runs';
import type { Journal } from '../conversation/journal';
import type { Scheduler } from './scheduler';

/** Starts one ended run again, with no new instruction. */
export function restart(journal: Journal, scheduler: Scheduler, run: Run): void {
  if (run.steps > 0) {
    const text = `You have been resumed.${run.reason ? ` You had ended for this reason: ${run.reason}` : ''} Your files are as you left them, and your shell is new. Go on with your task.`;
    journal.append({ type: 'message', runId: run.id, origin: 'app', text });
  }
  scheduler.resume(run.id);
}
