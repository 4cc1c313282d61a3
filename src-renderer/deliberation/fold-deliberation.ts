import { writtenAnswer } from '../../src-shared/log/deliberations';
import type { EventOf, LogEvent, Strategy } from '../../src-shared/log/events';

export interface DeliberationItem {
  kind: 'deliberation';
  seq: number;
  id: string;
  strategy: Strategy;
  question: string;
  /** When the deliberation last began. A retry sets this time again. */
  startedAt: number;
  points: EventOf<'point_added'>[];
  /** The closing event, which is null while the deliberation is under way. */
  ended: EventOf<'deliberation_ended'> | null;
  /** The coordinator's answer, kept during a retry. When it is null, `ended` holds only what the specialists said. */
  answer: string | null;
}

/** Applies an event to the chat's deliberations. Returns true when the event needs no chat item of its own. */
export function foldDeliberation(
  items: ({ kind: string; seq: number } | DeliberationItem)[],
  event: LogEvent,
  earlier: readonly LogEvent[],
): boolean {
  const previous = earlier.at(-1);
  if (event.type === 'run_queued') return event.spec.role !== null;
  // The notice that follows a deliberation is the model's copy of the answer, which the block already shows.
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
    // The note that tells the main agent that a strategy is answering is removed, as the block says the same.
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
