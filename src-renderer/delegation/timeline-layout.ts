import type { Run } from '../../src-shared/log/runs';

/** `left` and `width` are percentages of the timeline's width. */
export interface Stretch {
  left: number;
  width: number;
}

export interface Bar {
  run: Run;
  queue: Stretch;
  queuedFor: number;
  work: Stretch[];
  /** Each link gives the row of a run that this run waited for, and the position at which that run ended. */
  links: { row: number; left: number }[];
}

interface Interval {
  start: number;
  end: number;
}

/** Time in which no run was queued or running takes no room, or an hour's pause would squeeze every bar to nothing. */
export function layOutTimeline(runs: readonly Run[], now: number): { bars: Bar[]; elapsed: number } {
  const timed = runs.map((run) => ({
    run,
    queue: { start: run.queuedAt, end: run.spans[0]?.start ?? (run.state === 'queued' ? now : run.queuedAt) },
    work: run.spans.map(({ start, end }) => ({ start, end: end ?? now })),
  }));
  const busy = merge(timed.flatMap(({ queue, work }) => [queue, ...work]));
  const busyUntil = (time: number): number =>
    busy.reduce((sum, { start, end }) => sum + Math.max(0, Math.min(time, end) - start), 0);
  const elapsed = busyUntil(Infinity);
  const place = (time: number): number => (busyUntil(time) / (elapsed || 1)) * 100;
  const stretch = ({ start, end }: Interval): Stretch => ({
    left: place(start),
    width: Math.max(0, place(end) - place(start)),
  });

  const ends = new Map(
    timed.map(({ run, queue, work }, row) => [run.id, { row, left: place((work[0] ?? queue).end) }]),
  );
  const bars = timed.map(({ run, queue, work }) => ({
    run,
    queue: stretch(queue),
    queuedFor: Math.max(0, queue.end - queue.start),
    work: work.map(stretch),
    links: run.after.flatMap((id) => ends.get(id) ?? []),
  }));
  return { bars, elapsed };
}

function merge(intervals: readonly Interval[]): Interval[] {
  const merged: Interval[] = [];
  for (const { start, end } of intervals.toSorted((a, b) => a.start - b.start)) {
    const last = merged.at(-1);
    if (last && start <= last.end) last.end = Math.max(last.end, end);
    else merged.push({ start, end });
  }
  return merged;
}
