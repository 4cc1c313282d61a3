import { hasBuiltInTask } from '../../../src-shared/log/run-names';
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
  const reports = earlier.length
    ? [`You build on these runs. Their changes are in your folder.\n${formatReports(earlier, reportLimit)}`]
    : [];
  if (!hasTask(journal, run.id)) giveTask(journal, run, reports);
  else for (const text of reports) journal.append({ type: 'message', runId: run.id, origin: 'parent', text });
}

/** Logs a run's first message. A task that Muster wrote is marked, which keeps it out of the search index. */
export function giveTask(journal: Journal, run: Run, more: readonly string[] = []): void {
  journal.append({
    type: 'message',
    runId: run.id,
    origin: 'parent',
    text: [taskMessage(run), ...more].join('\n\n'),
    attachments: run.attachments,
    ...(hasBuiltInTask(run) && { topic: 'built_in_task' }),
  });
}

/** Starts one ended run again, with no new instruction. */
export function restart(journal: Journal, scheduler: Scheduler, run: Run): void {
  if (run.steps > 0) {
    const text = `You have been resumed.${run.reason ? ` You had ended for this reason: ${run.reason}` : ''} Your files are as you left them, and your shell is new. Go on with your task.`;
    journal.append({ type: 'message', runId: run.id, origin: 'app', text });
  }
  scheduler.resume(run.id);
}
