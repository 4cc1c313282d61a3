import { isPartial } from '../../src-shared/log/deliberations';
import { PHASES } from '../../src-shared/log/phases';
import { withoutReplaced } from '../../src-shared/log/replaced-turns';
import { isActive } from '../../src-shared/log/runs';
import { messageOf, ProblemError } from '../../src-shared/problem';
import { Ending } from '../loop/run';
import { endDeliberation, standingAnswer } from '../orchestrator/conversation/deliberation-ending';
import { openDeliberations, recordOf, rolesOf } from '../orchestrator/conversation/deliberations';
import type { Journal } from '../orchestrator/conversation/journal';
import { requireBudget } from '../orchestrator/runs/budgets';
import { newId } from '../storage/ids';
import { briefOf, imagesOfTurn } from './brief';
import { collaborate } from './collaborate';
import { council } from './council';
import { debate } from './debate';
import { type Deliberation, play, roomOf, type Uses } from './deliberation';
import collaborateAnswer from './prompts/collaborate-answer.md?raw';
import councilAnswer from './prompts/council-answer.md?raw';
import debateAnswer from './prompts/debate-answer.md?raw';

const ANSWERS = { collaborate: collaborateAnswer, debate: debateAnswer, council: councilAnswer };

type About = Pick<Deliberation, 'strategy' | 'question'> & { agents?: string[] };

/** Starts a strategy, and resolves when it is over, however it ended. */
export function deliberate(uses: Uses, about: About, members: readonly string[] | null): Promise<void> {
  return conduct(uses, newId(), { ...about, ...(members && { agents: [...members] }) }, []);
}

/** Resumes a role that is missing from an answer, and continues the deliberation from there. */
export function retryRole(uses: Uses, runId: string): void {
  resumeDeliberation(uses, uses.journal.run(runId).role?.deliberationId ?? '', runId);
}

/** Runs the phases that were missed, and has the answer written again. */
export function resumeDeliberation(uses: Uses, id: string, runId?: string): void {
  const { journal, project } = uses;
  const events = withoutReplaced(journal.events).filter(
    (event) => 'deliberationId' in event && event.deliberationId === id,
  );
  const started = events.find((event) => event.type === 'deliberation_started');
  const ended = events.findLast((event) => event.type === 'deliberation_ended');
  if (isOpen(journal, id)) throw new ProblemError('That deliberation is still under way. Retry when it has ended.');
  if (runId !== undefined && !ended?.missing.some((part) => part.runId === runId))
    throw new ProblemError('That run is not missing from an answer, so there is nothing to retry.');
  if (!started || started.strategy === 'chat' || !ended || !isPartial(ended))
    throw new ProblemError('This conversation has no such partial answer, so there is nothing to retry.');
  project.requireDelegation();
  requireBudget(journal, project);
  // Whatever ended the whole deliberation, such as Stop, cut off all its roles at once, so they are retried together.
  const wasCutOff = (roleId: string): boolean => {
    const endings = journal.eventsOf(roleId).filter((event) => event.type === 'run_ended');
    return ended.code !== undefined && ended.code === endings.findLast(({ seq }) => seq < ended.seq)?.code;
  };
  const retried = ended.missing.map((part) => part.runId).filter((roleId) => roleId === runId || wasCutOff(roleId));
  const { strategy, question, agents } = started;
  void conduct(uses, id, { strategy, question, agents }, retried);
}

export function addPoint(journal: Journal, deliberationId: string, text: string): void {
  const answering = rolesOf(journal, deliberationId).some((run) => run.role?.phase === PHASES.answer && isActive(run));
  if (!isOpen(journal, deliberationId) || answering)
    throw new ProblemError('The debate is over. Send your point as a message.');
  journal.append({ type: 'point_added', deliberationId, text });
}

function isOpen(journal: Journal, id: string): boolean {
  return openDeliberations(journal).some(({ deliberationId }) => deliberationId === id);
}

function conduct(uses: Uses, id: string, about: About, retried: readonly string[]): Promise<void> {
  const { journal, scheduler, main } = uses;
  const room = roomOf(main);
  const saidBefore = recordOf(journal, id, Infinity);
  journal.append({ type: 'deliberation_started', deliberationId: id, ...about });
  // A Retry can come turns later, and the roles are given the conversation as it was when the question was asked.
  const start = journal.events.findIndex(
    (event) => event.type === 'deliberation_started' && event.deliberationId === id,
  );
  const before = journal.events.slice(0, start);
  const given = { brief: briefOf(before), images: imagesOfTurn(before), retried: new Set(retried) };
  return scheduler.coordinate(null, [], async (signal) => {
    const deliberation = { uses, id, ...about, ...given, signal };
    let cause: unknown = null;
    let answer: string | null = null;
    try {
      cause = await playPhases(deliberation, about.agents ?? null);
      if (needsAnswer(deliberation, saidBefore)) answer = await synthesise(deliberation);
    } catch (error) {
      cause = error;
    }
    const code = cause instanceof Ending ? cause.code : undefined;
    endDeliberation(journal, id, { answer, note: cause === null ? null : messageOf(cause), code, room });
  });
}

function playPhases(deliberation: Deliberation, members: readonly string[] | null): Promise<Ending | string | null> {
  if (deliberation.strategy === 'council') return council(deliberation, members);
  return deliberation.strategy === 'debate' ? debate(deliberation) : collaborate(deliberation);
}

/** A Retry whose role has failed again leaves the answer as it is, since there is nothing to add to it. */
function needsAnswer({ uses: { journal }, id }: Deliberation, saidBefore: string): boolean {
  const said = recordOf(journal, id, Infinity);
  const standing = standingAnswer(journal, id);
  if (!standing) return said !== '';
  const isOutdated = standing.missing.some(({ runId }) => {
    const { state, role } = journal.run(runId);
    return state === 'completed' || role?.phase === PHASES.answer;
  });
  return isOutdated || said !== saidBefore;
}

async function synthesise(deliberation: Deliberation): Promise<string | null> {
  const [run] = await play(deliberation, ['coordinator'], {
    phase: PHASES.answer,
    instruction: ANSWERS[deliberation.strategy],
  });
  return run?.state === 'completed' ? run.summary : null;
}
