import { z } from 'zod';
import { isCandidate, isUndecided } from '../../../src-shared/log/resuming';
import { isActive, isGivenUp, isUnlanded, type Run } from '../../../src-shared/log/runs';
import { cutMiddle } from '../../../src-shared/text';
import { newId } from '../../storage/ids';
import type { Journal } from '../conversation/journal';
import { landsByItself } from '../landings/landing-policy';
import { commandsOf, isCurrent, landingAfter, verifyRuns } from '../landings/verify/gate';
import type { Parent, Team } from '../team';
import { currentModel } from './current-model';
import { findAgent } from './delegation/find-agent';
import { specOf } from './delegation/plan';
import { idsOf } from './delivery';
import { formatReports } from './reports';
import { restart } from './restart';

const verdictSchema = z.object({ ranking: z.array(z.string()) });
/** The part of a judge's output schema that lists the attempts which it was shown. */
const judgeSchema = z.object({
  properties: z.object({ ranking: z.object({ items: z.object({ enum: z.array(z.string()) }) }) }),
});

/** The attempts at the task of this attempt or judge. Any other run has none. */
export function attemptsOf(journal: Journal, run: Run): Run[] {
  return membersOf(journal, run, 'attempts');
}

function membersOf(journal: Journal, { group }: Run, kind: 'attempts' | 'judge'): Run[] {
  if (!group || group.kind === 'fan-out') return [];
  return journal.runsWhere((run) => run.group?.kind === kind && run.group.id === group.id);
}

/** Whether the run is an attempt or a judge at a task whose best attempt has yet to be chosen, or to be landed. */
export function isOpenContest(team: Team, run: Run): boolean {
  const attempts = attemptsOf(team.journal, run);
  return attempts.length > 0 && (isUndecided(attempts) || bestToLand(team, attempts) !== undefined);
}

/** The attempt that the judge chose, if a Stop or a crash came before it could land. What the user has dealt with is theirs. */
function bestToLand(team: Team, attempts: readonly Run[]): Run | undefined {
  const best = attempts.find(({ rank }) => rank === 1);
  if (!best || !landsByItself(team, best) || attempts.some(({ landed }) => landed.length > 0)) return undefined;
  const wasSettled = team.journal
    .eventsOf(best.id)
    .some((event) => event.type === 'landing_changed' && ['landed', 'discarded'].includes(event.landing.state));
  const isDue = best.state === 'completed' ? best.landing.state === 'pending' : isUnlanded(best);
  return isDue && !wasSettled ? best : undefined;
}

/** Goes on with the judging that a Stop, a failure or a crash ended, unless that is under way. */
export function resumeJudging(team: Team, run: Run): void {
  const ids = idsOf(attemptsOf(team.journal, run));
  if (!team.scheduler.isHeld(ids)) judgeAttempts(team, parentOf(team, run), ids);
}

/** A subagent that has ended can still have its attempts judged. */
function parentOf(team: Team, { parentId }: Run): Parent {
  if (parentId === null) return team.main;
  const parent = team.journal.run(parentId);
  return {
    id: parentId,
    depth: parent.depth,
    model: () => currentModel(team, parent),
    toolNames: () => parent.tools,
    reportLimit: () => team.main.reportLimit(),
    idle: (waiting) => waiting,
  };
}

/** The attempts and their judge are not settled until one has been chosen, so reports and dependents wait for that. */
export function judgeAttempts(team: Team, parent: Parent, ids: readonly string[]): void {
  const [first = ''] = ids;
  const judgeId = newId();
  const holds = [...ids, ...idsOf(membersOf(team.journal, team.journal.run(first), 'judge')), judgeId];
  void team.scheduler.plan(parent.id, holds, (signal) => judge(team, { parent, ids, judgeId, signal }));
}

interface Judging {
  parent: Parent;
  ids: readonly string[];
  /** For the judge's run, if a new one is needed. */
  judgeId: string;
  signal: AbortSignal;
}

/** Best of N: the verify command filters the attempts, a judge ranks the rest, and the first goes on to land. */
async function judge(team: Team, judging: Judging): Promise<void> {
  const { journal, scheduler, landings } = team;
  const { ids, signal } = judging;
  const attempts = (): Run[] => ids.map((id) => journal.run(id));
  await scheduler.ended(ids);
  const best = attempts().find(({ rank }) => rank === 1)?.id ?? (await choose(team, judging));
  signal.throwIfAborted();
  if (!best) return;
  landings.setAside(ids.filter((id) => id !== best));
  if (bestToLand(team, attempts())?.state === 'completed') {
    await landings.land([best], { signal, unasked: true });
    await scheduler.ended([best]);
  }
}

async function choose(team: Team, judging: Judging): Promise<string | undefined> {
  const { journal } = team;
  const { ids, signal } = judging;
  for (const id of ids) {
    signal.throwIfAborted();
    await verifyAttempt(team, journal.run(id), signal);
  }
  const candidates = candidatesAmong(ids.map((id) => journal.run(id)));
  const [first] = candidates;
  if (!first?.group) return undefined;

  const ranking = candidates.length === 1 ? [first.id] : await rank(team, judging, first, candidates);
  signal.throwIfAborted();
  // The user may have landed or discarded one meanwhile, and that outranks the judge.
  const picked = ids.filter((id) => journal.run(id).landing.state === 'landed');
  const standing = [...new Set([...picked, ...ranking.filter((id) => !isGivenUp(journal.run(id)))])];
  if (standing.length > 0) journal.append({ type: 'attempts_ranked', groupId: first.group.id, ranking: standing });
  return standing[0];
}

async function verifyAttempt(team: Team, run: Run, signal: AbortSignal): Promise<void> {
  const { journal } = team;
  const commands = commandsOf(team);
  if (!commands || run.state !== 'completed' || !run.change || !isUnlanded(run)) return;
  // Judging that is resumed does not try again what has failed by its own fault.
  const known = run.landing.verification;
  if (known?.outcome === 'failed' && isCurrent(team, known)) return;
  const verification = await verifyRuns(team, [run], commands, run.change, signal).finally(() =>
    journal.append({ type: 'run_activity', runId: run.id, activity: null }),
  );
  if (journal.run(run.id).landing === run.landing) team.landings.record(run.id, landingAfter(team, verification));
}

/** Attempts that verify could not judge compete only if none passed. They are ranked, and the gate still holds the best. */
function candidatesAmong(attempts: readonly Run[]): Run[] {
  const standing = attempts.filter(isCandidate);
  const anyPassed = standing.some(({ landing }) => landing.verification?.outcome === 'passed');
  return anyPassed
    ? standing.filter(({ landing }) => (landing.verification?.outcome ?? 'passed') === 'passed')
    : standing;
}

/** With no verdict nothing is chosen, and the user picks or resumes the judge. */
async function rank(team: Team, judging: Judging, first: Run, candidates: readonly Run[]): Promise<string[]> {
  const { journal, scheduler } = team;
  judging.signal.throwIfAborted();
  const earlier = membersOf(journal, first, 'judge').findLast((run) => hasSeen(journal, run, candidates));
  if (!earlier) await submitJudge(team, judging, first, candidates);
  else if (earlier.state !== 'completed' && !isActive(earlier)) restart(team, earlier);
  const id = earlier?.id ?? judging.judgeId;
  await scheduler.ended([id]);
  const { state, summary } = journal.run(id);
  const ranking = state === 'completed' ? verdictSchema.parse(JSON.parse(summary)).ranking : [];
  return ranking.filter((ranked) => idsOf(candidates).includes(ranked));
}

/** Whether this judge was shown all of these attempts as they are now. */
function hasSeen(journal: Journal, judgeRun: Run, candidates: readonly Run[]): boolean {
  const shownAt = journal.eventsOf(judgeRun.id)[0]?.seq ?? 0;
  const shown = judgeSchema.safeParse(judgeRun.outputSchema).data?.properties.ranking.items.enum ?? [];
  return candidates.every(
    ({ id }) =>
      shown.includes(id) && !journal.eventsOf(id).some(({ type, seq }) => type === 'run_ended' && seq > shownAt),
  );
}

async function submitJudge(team: Team, judging: Judging, first: Run, candidates: readonly Run[]): Promise<void> {
  const { parent, judgeId, signal } = judging;
  const ids = idsOf(candidates);
  const share = Math.floor(parent.reportLimit() / candidates.length);
  const entries: string[] = [];
  for (const run of candidates) {
    const diff = run.change?.files.length ? await team.project().diff(run.change) : '(no changes)';
    entries.push(
      `## Attempt ${run.id}\n${formatReports([run], Math.floor(share / 3))}\n${cutMiddle(diff, Math.floor((share * 2) / 3))}`,
    );
  }
  const task = {
    goal: `Rank these ${ids.length} attempts at one task, best first.`,
    context: [`The task:\n${first.goal}\n${first.context}`, ...entries].join('\n\n'),
    outputSchema: {
      type: 'object',
      required: ['ranking'],
      properties: {
        reasons: { type: 'string' },
        ranking: { type: 'array', items: { enum: ids }, minItems: ids.length, uniqueItems: true },
      },
    },
  };
  const spec = specOf(team, parent, task, findAgent(team, 'judge', ['read']));
  const group = first.group && { ...first.group, kind: 'judge' as const };
  const { batchId, attachments } = first;
  // A Stop may have come while the diffs were read.
  signal.throwIfAborted();
  team.scheduler.submit([
    { ...spec, id: judgeId, batchId, turnId: latestPayer(team.journal, candidates), attachments, group },
  ]);
}

/** The judge spends from the turn in which an attempt was last started or resumed. */
function latestPayer(journal: Journal, attempts: readonly Run[]): string {
  const latest = attempts.toSorted((a, b) => (a.spans.at(-1)?.start ?? 0) - (b.spans.at(-1)?.start ?? 0)).at(-1);
  return journal.spending.payer(latest?.id ?? null);
}
