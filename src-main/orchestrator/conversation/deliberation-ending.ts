import { writtenAnswer } from '../../../src-shared/log/deliberations';
import type { EventOf } from '../../../src-shared/log/events';
import type { Code } from '../../../src-shared/problem';
import { missingRoles, recordOf } from './deliberations';
import type { Journal } from './journal';

type Ended = Omit<EventOf<'deliberation_ended'>, 'seq' | 'at'>;

/** This many characters are assumed when the main agent's model cannot be asked how much room it has. */
const USUAL_ROOM = 24_000;

interface Result {
  /** The answer is null when the coordinator wrote none this time. */
  answer: string | null;
  /** The note says why the deliberation ended early. */
  note: string | null;
  code?: Code;
  /** How many characters the specialists' texts may take, if they have to stand in for an answer. */
  room?: number;
}

/** Returns the deliberation's latest ending that had an answer written by the coordinator. */
export function standingAnswer(journal: Journal, id: string): EventOf<'deliberation_ended'> | undefined {
  return journal
    .all('deliberation_ended')
    .findLast((ended) => ended.deliberationId === id && writtenAnswer(ended, journal.events) !== null);
}

/**
 * Logs how a deliberation ended, together with the main agent's copy of the answer, in one write so that the two never
 * differ. The copy is a notice, which is safe to log whatever the main agent is doing at that moment.
 */
export function endDeliberation(journal: Journal, id: string, { answer, note, code, room = USUAL_ROOM }: Result): void {
  const missing = missingRoles(journal, id);
  const kept = answer === null ? standingAnswer(journal, id) : undefined;
  for (const part of kept?.missing ?? []) {
    if (journal.run(part.runId).state === 'completed')
      missing.push({ ...part, reason: 'It has spoken since, but this answer was written without it.' });
  }
  const ended: Ended = {
    type: 'deliberation_ended',
    deliberationId: id,
    // With no answer at all, what the specialists wrote is still worth having.
    answer: answer ?? kept?.answer ?? recordOf(journal, id, room),
    missing,
    partial: answer === null || missing.length > 0,
    note: kept ? `${note ?? ''} The retry brought no new answer, so the earlier one stands.`.trim() : note,
    code,
  };
  const strategy = journal.all('deliberation_started').find(({ deliberationId }) => deliberationId === id)?.strategy;
  const text = noticeOf(`the ${strategy} strategy`, ended, answer !== null || kept !== undefined);
  journal.appendAll([ended, { type: 'message', runId: null, origin: 'notice', text }]);
}

function noticeOf(who: string, { answer, missing, note }: Ended, isWritten: boolean): string {
  const said = answer && ` What follows is partial: only what was said before it ended.\n\n${answer}`;
  return [
    isWritten
      ? `From the app: ${who} has answered, and the user has been shown this.\n\n${answer}`
      : `From the app: ${who} ended with no answer.${said}`,
    ...missing.map(({ role, reason }) => `It is partial: ${role} is missing. ${reason}`),
    note,
  ]
    .filter(Boolean)
    .join('\n\n');
}
