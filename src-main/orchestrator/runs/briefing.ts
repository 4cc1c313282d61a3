import type { Run } from '../../../src-shared/log/runs';
import type { Journal } from '../conversation/journal';
import { taskMessage } from '../prompts/prompts';
import { dependenciesOf } from './dependencies';
import { formatReports } from './reports';
import type { Scheduler } from './scheduler';

export function hasTask(journal: Journal, runId: string): boolean {
  return journal.eventsOf(runId).some(({ type }) => type === 'message');
}

/** Gives a run that starts for the first time its task and the reports of its dependencies. */
export function brief(journal: Journal, run: Run, reportLimit: number): void {
  const earlier = dependenciesOf(journal, run);
  const isNew = !hasTask(journal, run.id);
  const parts = isNew ? [taskMessage(run)] : [];
  if (earlier.length) {
    parts.push(`You build on these runs. Their changes are in your folder.\n${formatReports(earlier, reportLimit)}`);
  }
  if (parts.length === 0) return;
  const attachments = isNew ? run.attachments : undefined;
  journal.append({ type: 'message', runId: run.id, origin: 'parent', text: parts.join('\n\n'), attachments });
}

/** Starts one ended run again, with no new instruction. */
export function restart(journal: Journal, scheduler: Scheduler, run: Run): void {
  if (run.steps > 0) {
    const text = `You have been resumed.${run.reason ? ` You had ended for this reason: ${run.reason}` : ''} Your files are as you left them, and your shell is new. Go on with your task.`;
    journal.append({ type: 'message', runId: run.id, origin: 'app', text });
  }
  scheduler.resume(run.id);
}
