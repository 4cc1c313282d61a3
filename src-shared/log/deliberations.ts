import type { EventOf, LogEvent } from './events';

type Ended = Pick<EventOf<'deliberation_ended'>, 'answer' | 'missing' | 'partial'>;

const SUPERSEDED = 'From the app: a strategy answered here, and was retried later. Only its latest answer stands.';

export function isPartial({ partial, missing }: Ended): boolean {
  return partial ?? missing.length > 0;
}

/**
 * Returns the coordinator's answer, or null if the event holds only what the specialists said. This reads the log and
 * not the coordinator's run, since a follow-up changes that run's state and summary.
 */
export function writtenAnswer({ answer }: Pick<Ended, 'answer'>, earlier: readonly LogEvent[]): string | null {
  const isIt = (event: LogEvent): boolean =>
    event.type === 'run_ended' && event.state === 'completed' && event.summary === answer;
  return answer && earlier.findLast(isIt) ? answer : null;
}

/** Finds the notices that give the main agent a deliberation's answer, and maps each `seq` to the deliberation. */
function answerNotices(log: readonly LogEvent[]): Map<number, string> {
  const notices = new Map<number, string>();
  for (const [index, event] of log.entries()) {
    const previous = log[index - 1];
    if (previous?.type === 'deliberation_ended' && event.type === 'message' && event.origin === 'notice')
      notices.set(event.seq, previous.deliberationId);
  }
  return notices;
}

/** Returns a test for the events of deliberations that first began before `seq`, including their later Retries. */
export function ofDeliberationBefore(log: readonly LogEvent[], seq: number): (event: LogEvent) => boolean {
  const notices = answerNotices(log);
  const earlier = new Set<string | undefined>(
    log.flatMap((event) => (event.type === 'deliberation_started' && event.seq < seq ? event.deliberationId : [])),
  );
  return (event) => earlier.has('deliberationId' in event ? event.deliberationId : notices.get(event.seq));
}

/** Returns `events` with a short note in place of each answer that a Retry has replaced, as the chat shows them. */
export function withLatestAnswers(events: readonly LogEvent[], log: readonly LogEvent[]): LogEvent[] {
  const notices = answerNotices(log);
  const latest = new Set(new Map([...notices].map(([seq, id]) => [id, seq])).values());
  return events.map((event) =>
    event.type === 'message' && notices.has(event.seq) && !latest.has(event.seq)
      ? { ...event, text: SUPERSEDED }
      : event,
  );
}
