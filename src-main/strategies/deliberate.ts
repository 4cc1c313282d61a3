import type { EventOf } from '../../src-shared/events';
import { PHASES } from '../../src-shared/phases';
import { messageOf, ProblemError } from '../../src-shared/problem';
import { isActive } from '../../src-shared/runs';
import { requireDelegation, resumeRun } from '../orchestrator/briefing';
import { councilHasSat, missingRoles, openDeliberations, rolesOf } from '../orchestrator/deliberations';
import type { Team } from '../orchestrator/team';
import { newId } from '../storage/ids';
import { briefOf, imagesOfTurn } from './brief';
import { collaborate } from './collaborate';
import { council, standInNote } from './council';
import { debate } from './debate';
import { type Deliberation, play, recordOf } from './deliberation';
import collaborateAnswer from './prompts/collaborate-answer.md?raw';
import councilAnswer from './prompts/council-answer.md?raw';
import debateAnswer from './prompts/debate-answer.md?raw';

const ANSWERS = { collaborate: collaborateAnswer, debate: debateAnswer, council: councilAnswer };

type Ended = Omit<EventOf<'deliberation_ended'>, 'seq' | 'at'>;
type About = Pick<Deliberation, 'strategy' | 'question'>;

/**
 * Starts a strategy, and resolves when it is over, however it ended. The answer joins the main agent's history as a
 * notice, which is safe to log whatever the main agent is doing at that moment.
 */
export function deliberate(team: Team, about: About, members: readonly string[] | null): Promise<void> {
  return conduct(team, newId(), about, (deliberation) => {
    if (about.strategy === 'council') return council(deliberation, members);
    return about.strategy === 'debate' ? debate(deliberation) : collaborate(deliberation);
  });
}

/** Resumes a role that is missing from an answer, and has the answer written again. */
export function retryRole(team: Team, runId: string): void {
  const { journal, scheduler } = team;
  const { role } = journal.run(runId);
  const started = journal
    .all('deliberation_started')
    .find(({ deliberationId }) => deliberationId === role?.deliberationId);
  const ended = journal
    .all('deliberation_ended')
    .findLast(({ deliberationId }) => deliberationId === role?.deliberationId);
  if (!role || !started || started.strategy === 'chat' || !ended?.missing.some((part) => part.runId === runId)) {
    throw new ProblemError(`Run ${runId} is not missing from an answer, so there is nothing to retry.`);
  }
  if (isOpen(team, role.deliberationId))
    throw new ProblemError('That deliberation is still under way. Retry when it has ended.');
  requireDelegation(team);
  void conduct(
    team,
    role.deliberationId,
    { strategy: started.strategy, question: started.question },
    async (deliberation) => {
      if (role.phase === PHASES.choice && !councilHasSat(team.journal, deliberation.id))
        return council(deliberation, null);
      if (role.phase !== PHASES.choice && role.phase !== PHASES.answer) {
        // The user may have resumed it from its card, which does not have the answer written again.
        const run = journal.run(runId);
        if (run.state !== 'completed' && !isActive(run)) resumeRun(team, runId);
        await scheduler.ended([runId]);
      }
      return standInNote(deliberation);
    },
  );
}

export function addPoint(team: Team, deliberationId: string, text: string): void {
  const answering = rolesOf(team.journal, deliberationId).at(-1)?.role?.phase === PHASES.answer;
  if (!isOpen(team, deliberationId) || answering)
    throw new ProblemError('The debate is over. Send your point as a message.');
  team.journal.append({ type: 'point_added', deliberationId, text });
}

function isOpen(team: Team, id: string): boolean {
  return openDeliberations(team.journal).some(({ deliberationId }) => deliberationId === id);
}

function conduct(
  team: Team,
  id: string,
  about: About,
  phases: (deliberation: Deliberation) => Promise<string | null>,
): Promise<void> {
  const { journal } = team;
  const brief = briefOf(journal);
  journal.append({ type: 'deliberation_started', deliberationId: id, ...about });
  // A retry can come turns later, so the images are those of the turn in which it first started.
  const start = journal.events.findIndex(
    (event) => event.type === 'deliberation_started' && event.deliberationId === id,
  );
  const images = imagesOfTurn(journal.events.slice(0, start));
  return team.scheduler.plan(null, [], async (signal) => {
    const deliberation = { team, id, ...about, brief, images, signal };
    let note: string | null = null;
    let answer: string | null = null;
    try {
      note = await phases(deliberation);
      answer = await synthesise(deliberation);
    } catch (error) {
      note = messageOf(error);
    }
    // With no synthesis, what the specialists wrote is still worth having.
    const ended: Ended = {
      type: 'deliberation_ended',
      deliberationId: id,
      answer: answer ?? recordOf(deliberation),
      missing: missingRoles(team.journal, deliberation.id),
      note,
    };
    journal.append(ended);
    journal.append({ type: 'message', runId: null, origin: 'notice', text: noticeOf(about, ended) });
  });
}

async function synthesise(deliberation: Deliberation): Promise<string | null> {
  if (!recordOf(deliberation)) return null;
  const [run] = await play(deliberation, ['coordinator'], {
    phase: PHASES.answer,
    instruction: ANSWERS[deliberation.strategy],
  });
  return run?.state === 'completed' ? run.summary : null;
}

function noticeOf({ strategy }: About, { answer, missing, note }: Ended): string {
  return [
    answer
      ? `From the app: the ${strategy} strategy has answered, and the user has been shown this.\n\n${answer}`
      : `From the app: the ${strategy} strategy ended with no answer.`,
    ...missing.map(({ role, reason }) => `It is partial: ${role} is missing. ${reason}`),
    note,
  ]
    .filter(Boolean)
    .join('\n\n');
}
