import type { EventOf, LogEvent } from '../../../src-shared/log/events';
import { PHASES } from '../../../src-shared/log/phases';
import type { RunSpec } from '../../../src-shared/log/runs';
import { oneLine } from '../../../src-shared/text';

/** What a run said to its task, or to the messages that came after it had answered. */
interface Part {
  asked: string[];
  text: string;
  isAnswer: boolean;
}

/**
 * Returns a run's first answer followed by its answer to each follow-up, since a model sums up only what it was last
 * asked. Returns null where the latest answer is all: for a run with no follow-up, for JSON and for a strategy's answer.
 */
export function wholeSummary({ outputSchema, role }: RunSpec, events: readonly LogEvent[]): string | null {
  if (outputSchema || role?.phase === PHASES.answer) return null;
  const parts = partsOf(events);
  if (parts.length < 2) return null;
  return parts
    .filter(({ text }) => text)
    .map(({ asked, text }) =>
      asked.length ? `After the follow-up “${oneLine(asked.join(' '), 200)}”:\n\n${text}` : text,
    )
    .join('\n\n');
}

function partsOf(events: readonly LogEvent[]): Part[] {
  let part: Part = { asked: [], text: '', isAnswer: false };
  const parts = [part];
  let unread: EventOf<'message'>[] = [];
  let isReworking = false;
  for (const event of events) {
    if (event.type === 'message' && (event.origin === 'user' || event.origin === 'parent')) unread.push(event);
    if (event.type === 'landing_returned') isReworking = true;
    if (event.type === 'run_captured' || event.type === 'run_ended') isReworking = false;
    if (event.type !== 'reply') continue;

    const asked = unread.filter(({ seq }) => seq <= event.saw).map(({ text }) => text);
    unread = unread.filter(({ seq }) => seq > event.saw);
    // What a run says about a conflict or a failed check is not a summary of its task.
    if (isReworking && asked.length === 0 && part.isAnswer) continue;
    if (asked.length > 0 && part.isAnswer) parts.push((part = { asked, text: '', isAnswer: false }));
    const { text, toolCalls, stop } = event.reply;
    if (text.trim()) part.text = text.trim();
    part.isAnswer = text.trim() !== '' && toolCalls.length === 0 && stop !== 'error' && stop !== 'aborted';
  }
  return parts;
}
