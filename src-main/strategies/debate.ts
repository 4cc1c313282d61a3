import { PHASES, SPECIALISTS } from '../../src-shared/log/phases';
import type { Run } from '../../src-shared/log/runs';
import { plural } from '../../src-shared/text';
import { awakeTimeout } from '../common/suspension';
import { Ending } from '../loop/run';
import { rolesOf } from '../orchestrator/conversation/deliberations';
import { type Deliberation, play } from './deliberation';
import perspective from './prompts/perspective.md?raw';
import roundInstruction from './prompts/round.md?raw';
import split from './prompts/split.md?raw';

const CONTENT = /no new objections?\W*$/i;

/** Returns why the debate ended early, if it did. The time limit ends the exchanges, but the synthesis follows. */
export async function debate(deliberation: Deliberation): Promise<Ending | string | null> {
  const { uses, id } = deliberation;
  const { maxRounds, timeLimitSeconds } = uses.project.settings().debate;
  const timeUp = new Ending(
    'timed_out',
    `The debate reached its time limit of ${plural(timeLimitSeconds, 'second')}.`,
    'debate_time',
  );
  const clock = new AbortController();
  using _timer = awakeTimeout(() => {
    clock.abort(timeUp);
    for (const run of rolesOf(uses.journal, id)) void uses.scheduler.stop(run.id, timeUp);
  }, timeLimitSeconds * 1000);
  try {
    return await exchange({ ...deliberation, signal: AbortSignal.any([deliberation.signal, clock.signal]) }, maxRounds);
  } catch (error) {
    if (error === timeUp) return timeUp;
    throw error;
  }
}

async function exchange(deliberation: Deliberation, maxRounds: number): Promise<string | null> {
  const { uses, id } = deliberation;
  // A Retry goes at least as far as the debate has been before.
  const reached = Math.max(0, ...rolesOf(uses.journal, id).map(({ role }) => role?.round ?? 0));
  await play(deliberation, ['coordinator'], { phase: PHASES.split, instruction: split });
  let speakers = completed(await play(deliberation, SPECIALISTS, { phase: PHASES.analysis, instruction: perspective }));

  for (let round = 1; round <= Math.max(maxRounds, reached); round++) {
    if (speakers.length < 2) return 'The debate ended early: too few specialists were left to challenge each other.';
    const names = speakers.flatMap(({ role }) => role?.name ?? []);
    speakers = completed(
      await play(deliberation, names, { phase: PHASES.round, round, instruction: roundInstruction }),
    );
    const settled =
      speakers.length > 0 &&
      speakers.every(({ summary }) => CONTENT.test(summary)) &&
      !hasNewPoint(deliberation, round);
    if (settled && round >= reached && round < maxRounds)
      return `The debate ended after round ${round}: nobody had a new objection.`;
  }
  return null;
}

/** Whether the user has made a point since this round began. */
function hasNewPoint({ uses: { journal }, id }: Deliberation, round: number): boolean {
  const began = journal
    .all('run_queued')
    .find(({ spec: { role } }) => role?.deliberationId === id && role.round === round);
  return journal.all('point_added').some(({ deliberationId, seq }) => deliberationId === id && seq > (began?.seq ?? 0));
}

function completed(runs: readonly Run[]): Run[] {
  return runs.filter(({ state }) => state === 'completed');
}
