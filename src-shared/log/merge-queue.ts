import { plural } from '../text';
import { isVerifying, type Run } from './runs';

const ORDINALS = new Intl.PluralRules('en', { type: 'ordinal' });
const SUFFIXES: Partial<Record<Intl.LDMLPluralRule, string>> = { one: 'st', two: 'nd', few: 'rd' };

/** Returns the ids of the other runs whose work is being verified with this run's now. */
export function verifiedWith(run: Run): string[] {
  return isVerifying(run) ? (run.convoy ?? []).filter((id) => id !== run.id) : [];
}

export function describePlace(place: number): string {
  return `${place}${SUFFIXES[ORDINALS.select(place)] ?? 'th'} in the merge queue`;
}

/** Says where a run's work is in the merge queue, unless it is not there or is being verified alone. */
export function describeQueue(run: Run): string | undefined {
  if (run.queue) return describePlace(run.queue.place);
  const others = verifiedWith(run).length;
  return others > 0 ? `Verifying with ${plural(others, 'other change')}` : undefined;
}

/** Gives each waiting run its place among those that wait for the same folder. */
export function numberPlaces(runs: Map<string, Run>): void {
  const waiting = [...runs.values()].flatMap((run) => (run.queue ? { run, queue: run.queue } : []));
  for (const line of Map.groupBy(waiting, ({ queue }) => queue.destination).values()) {
    for (const [at, { run, queue }] of line.sort((a, b) => a.queue.ticket - b.queue.ticket).entries())
      if (queue.place !== at + 1) runs.set(run.id, { ...run, queue: { ...queue, place: at + 1 } });
  }
}
