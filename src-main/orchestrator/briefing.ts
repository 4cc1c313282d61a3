import { ProblemError } from '../../src-shared/problem';
import { isActive, type Run } from '../../src-shared/runs';
import { judgeAttempts } from './attempts';
import { dependenciesOf } from './dependencies';
import type { Journal } from './journal';
import { taskMessage } from './prompts';
import { formatReports } from './reports';
import type { Team } from './team';

function hasTask(journal: Journal, runId: string): boolean {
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

/** Steers a live run, which reads the message before its next step, or resumes an ended one with it. */
export function sendToRun(team: Team, runId: string, origin: 'user' | 'parent', text: string): void {
  const { journal } = team;
  const run = journal.run(runId);
  if (!isActive(run)) requireResumable(team, run);
  if (origin === 'parent' && isReworking(journal, runId)) {
    throw new ProblemError(`Run ${runId} is mending its landing. Resume it with your message when it has ended.`);
  }
  if (!hasTask(journal, runId))
    journal.append({ type: 'message', runId, origin: 'parent', text: taskMessage(run), attachments: run.attachments });
  journal.append({ type: 'message', runId, origin, text });
  if (!isActive(run)) resume(team, run);
}

export function resumeRun(team: Team, runId: string): void {
  const run = team.journal.run(runId);
  if (isActive(run)) return;
  requireResumable(team, run);
  if (run.steps > 0) {
    const text = `You have been resumed.${run.reason ? ` You had ended for this reason: ${run.reason}` : ''} Your files are as you left them, and your shell is new. Go on with your task.`;
    team.journal.append({ type: 'message', runId, origin: 'app', text });
  }
  resume(team, run);
}

/** A Stop or a crash also ends the judging of attempts, so that starts again with them. */
function resume(team: Team, { id, group, parentId }: Run): void {
  const { journal, scheduler } = team;
  const rivals =
    group?.kind === 'attempts'
      ? journal.runsWhere((run) => run.group?.kind === 'attempts' && run.group.id === group.id)
      : [];
  const ids = rivals.map((run) => run.id);
  const undecided =
    rivals.length > 0 && rivals.every(({ rank, landing }) => rank === null && landing.state !== 'landed');
  const needsJudge = undecided && parentId === null && scheduler.isSettled(ids);
  scheduler.resume(id);
  if (needsJudge) judgeAttempts(team, team.main, ids);
}

/** What it does then lands with no further review, so only the user may add to it. */
function isReworking(journal: Journal, runId: string): boolean {
  const last = journal.eventsOf(runId).findLast(({ type }) => type === 'landing_returned' || type === 'run_ended');
  return last?.type === 'landing_returned';
}

function requireResumable(team: Team, run: Run): void {
  requireDelegation(team);
  team.landings.requireIdle(run);
}

export function requireDelegation(team: Team): void {
  if (team.services.settings.current().delegation.enabled) return;
  throw new ProblemError('Delegation is off. It can be turned on in Settings → Advanced → Delegation.', 'delegation');
}
