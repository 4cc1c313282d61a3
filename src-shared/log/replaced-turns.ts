import { ofDeliberationBefore } from './deliberations';
import type { LogEvent } from './events';

/** Returns the events without the turns that "Edit and resend" or "Retry" replaced. The log keeps those turns. */
export function withoutReplaced(events: readonly LogEvent[]): LogEvent[] {
  const standing: LogEvent[] = [];
  for (const event of events) {
    if (event.type === 'turn_started' && event.replaces) {
      const from = standing.findLastIndex((old) => old.type === 'turn_started' && old.turnId === event.replaces);
      const start = standing[from];
      // A strategy's Retry belongs to the turn that asked the question, however much later it came.
      if (start) standing.push(...standing.splice(from).filter(ofDeliberationBefore(events, start.seq)));
    }
    standing.push(event);
  }
  return standing;
}
