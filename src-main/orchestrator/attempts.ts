import { z } from 'zod';
import { isGivenUp, isUnjudged, isUnlanded, type Run } from '../../src-shared/runs';
import { cutMiddle } from '../../src-shared/text';
import { idsOf } from './delivery';
import { findAgent } from './find-agent';
import { commandsOf, landingAfter, verifyRuns } from './gate';
import { landsByItself } from './landing-policy';
import { specOf } from './plan';
import { formatReports } from './reports';
import type { Parent, Team } from './team';

const verdictSchema = z.object({ ranking: z.array(z.string()) });

/** The attempts are not settled until one has been chosen, so their reports and dependents wait for that. */
export function judgeAttempts(team: Team, parent: Parent, ids: readonly string[]): void {
  void team.scheduler.plan(parent.id, ids, (signal) => judge(team, parent, ids, signal));
}

/** Best of N: the verify command filters the attempts, a judge ranks the rest, and the first goes on to land. */
async function judge(team: Team, parent: Parent, ids: readonly string[], signal: AbortSignal): Promise<void> {
  const { journal, scheduler, landings } = team;
  await scheduler.ended(ids);
  for (const id of ids) {
    signal.throwIfAborted();
    await verifyAttempt(team, journal.run(id), signal);
  }
  const candidates = candidatesAmong(ids.map((id) => journal.run(id)));
  const [first] = candidates;
  if (!first?.group) return;

  const ranking = candidates.length === 1 ? [first.id] : await rank(team, parent, first, candidates);
  signal.throwIfAborted();
  // The user may have landed or discarded one meanwhile, and that outranks the judge.
  const picked = ids.filter((id) => journal.run(id).landing.state === 'landed');
  const standing = [...new Set([...picked, ...ranking.filter((id) => !isGivenUp(journal.run(id)))])];
  const [best] = standing;
  if (!best) return;
  journal.append({ type: 'attempts_ranked', groupId: first.group.id, ranking: standing });
  landings.setAside(ids.filter((id) => id !== best));
  if (landsByItself(team, first) && journal.run(best).landing.state === 'pending') {
    await landings.land([best], { signal, unasked: true });
    await scheduler.ended([best]);
  }
}

async function verifyAttempt(team: Team, run: Run, signal: AbortSignal): Promise<void> {
  const { journal } = team;
  const commands = commandsOf(team);
  if (!commands || run.state !== 'completed' || !run.change || !isUnlanded(run)) return;
  const verification = await verifyRuns(team, [run], commands, run.change, signal).finally(() =>
    journal.append({ type: 'run_activity', runId: run.id, activity: null }),
  );
  if (journal.run(run.id).landing === run.landing) team.landings.record(run.id, landingAfter(team, verification));
}

/** Attempts that verify could not judge compete only if none passed. They are ranked, and the gate still holds the best. */
function candidatesAmong(attempts: readonly Run[]): Run[] {
  const standing = attempts.filter(
    (run) =>
      run.state === 'completed' &&
      !isGivenUp(run) &&
      (run.landing.state !== 'verify_failed' || isUnjudged(run.landing)),
  );
  const anyPassed = standing.some(({ landing }) => landing.verification?.outcome === 'passed');
  return anyPassed
    ? standing.filter(({ landing }) => (landing.verification?.outcome ?? 'passed') === 'passed')
    : standing;
}

/** With no verdict nothing is chosen, and the user picks. */
async function rank(team: Team, parent: Parent, first: Run, candidates: readonly Run[]): Promise<string[]> {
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
  team.scheduler.submit([
    { ...spec, batchId: first.batchId, turnId: first.turnId, attachments: first.attachments, group },
  ]);
  await team.scheduler.ended([spec.id]);
  const { state, summary } = team.journal.run(spec.id);
  return state === 'completed' ? verdictSchema.parse(JSON.parse(summary)).ranking : [];
}
