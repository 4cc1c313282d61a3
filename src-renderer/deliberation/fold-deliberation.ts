import { writtenAnswer } from '../../src-shared/log/deliberations';
import type { EventOf, LogEvent, Strategy } from '../../src-shared/log/events';

export interface DeliberationItem {
  kind: 'deliberation';
  seq: number;
  id: string;
  strategy: Strategy;
  question: string;
  /** When it last began: a retry begins it again. */
  startedAt: number;
  points: EventOf<'point_added'>[];
  /** Null while it is under way. */
  ended: EventOf<'deliberation_ended'> | null;
  /** The coordinator's answer. Null where there is none, and `ended` holds only what the specialists said. It stays during a retry. */
  answer: string | null;
}

/** Applies an event to the chat's deliberations. Returns whether their blocks show all that the chat needs of it. */
export function foldDeliberation(
  items: ({ kind: string; seq: number } | DeliberationItem)[],
  event: LogEvent,
  earlier: readonly LogEvent[],
): boolean {
  const previous = earlier.at(-1);
  if (event.type === 'run_queued') return event.spec.role !== null;
  // This notice is the model's copy of the answer.
  if (event.type === 'message') return event.origin === 'notice' && previous?.type === 'deliberation_ended';
  if (!('deliberationId' in event)) return false;

  const index = items.findLastIndex((item) => isDeliberation(item) && item.id === event.deliberationId);
  const known = items[index];
  if (known && isDeliberation(known)) {
    if (event.type === 'point_added') items[index] = { ...known, points: [...known.points, event] };
    else if (event.type === 'deliberation_ended')
      items[index] = { ...known, ended: event, answer: writtenAnswer(event, earlier) };
    else items[index] = { ...known, startedAt: event.at, ended: null };
  } else if (event.type === 'deliberation_started') {
    const { seq, at, deliberationId: id, strategy, question } = event;
    // The note which tells the main agent that a strategy is answering says no more than the block does.
    if (previous?.type === 'message' && previous.origin === 'notice' && items.at(-1)?.seq === previous.seq) items.pop();
    items.push({
      kind: 'deliberation',
      seq,
      id,
      strategy,
      question,
      startedAt: at,
      points: [],
      ended: null,
      answer: null,
    });
  }
  return true;
}

function isDeliberation(item: { kind: string }): item is DeliberationItem {
  return item.kind === 'deliberation';
}
