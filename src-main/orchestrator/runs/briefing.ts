import { withUnjudged } from '../../../src-shared/log/resuming';
import { isActive, type Run } from '../../../src-shared/log/runs';
import { ProblemError } from '../../../src-shared/problem';
import type { Journal } from '../conversation/journal';
import { taskMessage } from '../prompts/system-prompts';
import type { Team } from '../team';
import { isOpenContest, resumeJudging } from './attempts';
import { requireBudget } from './budgets';
import { idsOf } from './delivery';
import { dependenciesOf } from './dependencies';
import { formatList, formatReports } from './reports';
import { restart } from './restart';
import { followsParent, interruptedWith, planResume, type ResumePlan } from './resume-plan';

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
  if (isActive(run)) return;
  const plan = planResume(team, run.state === 'completed' ? [] : [run]);
  if (isOpenContest(team, run)) resumeJudging(team, run);
  team.scheduler.resume(runId);
  carryOut(team, { ...plan, runs: plan.runs.filter(({ id }) => id !== runId) });
}

/** Resumes one run, with the runs that it waits for and those that wait for it. Returns all whose reports will follow. */
export function resumeRun(team: Team, runId: string, requireRoom?: (runs: number) => void): string[] {
  const plan = planResume(team, [team.journal.run(runId)]);
  requireRoom?.(plan.runs.length + plan.contests.length);
  carryOut(team, plan);
  return [...new Set([runId, ...idsOf(plan.runs)])];
}

/** The user's Resume. After a quit or a crash it takes up the whole batch. */
export function resumeBatch(team: Team, runIds: readonly string[]): void {
  requireBudget(team);
  const named = runIds.map((id) => team.journal.run(id));
  const others = new Set(named.flatMap((run) => interruptedWith(team.journal, run)));
  carryOut(team, planResume(team, named, [...others]));
}

/** Takes up the children that went down with a run, now that it is at work again. */
export function resumeChildren(team: Team, runId: string): void {
  const { journal } = team;
  const children = journal.runsWhere(({ parentId, delivered }) => parentId === runId && !delivered);
  if (children.length === 0 || isReworking(journal, runId)) return;
  // A child with an activity is being landed by the user.
  const plan = planResume(
    team,
    [],
    withUnjudged(children, (run) => followsParent(run) && run.activity === null),
  );
  if (plan.runs.length + plan.contests.length === 0) return;
  carryOut(team, plan);
  const text = `From the app: your unfinished subagents have been resumed with you, so do not start them again. Their reports will come by themselves.\n${formatList(plan.runs.map(({ id }) => journal.run(id)))}`;
  journal.append({ type: 'message', runId, origin: 'notice', text });
}

/** All are queued in one turn of the event loop, so each dependent finds the runs that it must wait for. */
function carryOut(team: Team, { runs, contests }: ResumePlan): void {
  requireDelegation(team);
  for (const run of runs) team.landings.requireIdle(run);
  for (const run of contests) resumeJudging(team, run);
  for (const run of runs) restart(team, run);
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
