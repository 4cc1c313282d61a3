import type { LogEvent } from '../../../src-shared/log/events';
import type { Code } from '../../../src-shared/problem';

// Older logs record some facts only in words. These patterns describe what those logs hold, so they must never change,
// even if Muster's wording does.

const CODES: [RegExp, Code][] = [
  [/^Stopped by the user\./, 'stopped'],
  [/^Interrupted: Muster closed while it was under way\./, 'interrupted'],
  [/^The debate reached its time limit of /, 'debate_time'],
  [/^[^"\n]+ has no model "/, 'no_such_model'],
  [/^The user said no\. /, 'declined'],
  [/^This was not done: the user wrote a message in place of an answer\./, 'passed_over'],
];

const TOPICS = [
  [/^From the app: .*, so do not act on it yourself\.$/s, 'handed_over'],
  [/^These instructions hold for the files that you are working on, /, 'instructions'],
  [/^From the app: Muster has been started anew, so the background jobs /, 'jobs_gone'],
] as const;

function codeIn(text: string | null): Code | undefined {
  return CODES.find(([pattern]) => pattern.test(text ?? ''))?.[1];
}

/** Gives an event that was read from the log the fields that an older release did not write. */
export function upgradeEvent(event: LogEvent): LogEvent {
  const fields = missingFields(event);
  return fields ? Object.assign({}, event, fields) : event;
}

function missingFields(event: LogEvent): object | false | undefined {
  switch (event.type) {
    case 'run_ended':
    case 'deliberation_ended': {
      const code = codeIn(event.type === 'run_ended' ? event.reason : event.note);
      return !event.code && code && { code };
    }
    case 'warning':
      if (codeIn(event.problem.message) === 'no_such_model')
        return { problem: { ...event.problem, code: 'no_such_model' } };
      return event.problem.message.startsWith('Its changes could not be captured (') && { keptWorktree: true };
    case 'message': {
      const topic = event.origin === 'notice' && TOPICS.find(([pattern]) => pattern.test(event.text))?.[1];
      return !event.topic && topic ? { topic } : undefined;
    }
    case 'tool_ended': {
      if (!event.isError || event.code) return undefined;
      if (event.text.startsWith('Interrupted: Muster closed before this call')) return { interrupted: true };
      const code = codeIn(event.text);
      return code && { code };
    }
    case 'leftovers':
      return event.notes.some((note) => note.startsWith('It left work ')) && { hasLeftWork: true };
    default:
      return undefined;
  }
}
