import type { Strategy } from '../../src-shared/log/events';
import { PHASES } from '../../src-shared/log/phases';
import { isActive, type Run, type RunState } from '../../src-shared/log/runs';
import type { DeliberationItem } from './fold-deliberation';

export interface Phase {
  title: string;
  /** The latest run of each role. The list is empty for a phase that is still to come. */
  runs: Run[];
  /** The user's points that this phase was the first to be handed. */
  points: DeliberationItem['points'];
}

const PLANS: Record<Strategy, string[]> = {
  chat: [],
  collaborate: [PHASES.research, PHASES.perspectives, PHASES.answer],
  debate: [PHASES.split, PHASES.analysis, `${PHASES.round} 1`, PHASES.answer],
  council: [PHASES.council, PHASES.answer],
};

/** Returns the phases that have begun and, while the deliberation is under way, the phases that are expected. */
export function phasesOf(item: DeliberationItem, runs: readonly Run[]): Phase[] {
  const byTitle = new Map<string, Map<string, Run>>();
  for (const run of runs) {
    if (!run.role) continue;
    const { name, phase, round } = run.role;
    // A retry writes the answer again, so the earlier answer's run is left out.
    if (phase === PHASES.answer && !item.ended && run.queuedAt < item.startedAt) continue;
    const title = round ? `${phase} ${round}` : phase;
    byTitle.set(title, (byTitle.get(title) ?? new Map<string, Run>()).set(name, run));
  }
  const plan = PLANS[item.strategy];
  const toCome = item.ended ? [] : plan.slice(plan.findLastIndex((title) => byTitle.has(title)) + 1);
  const titles = [...byTitle.keys(), ...toCome].toSorted((a, b) => +(a === PHASES.answer) - +(b === PHASES.answer));

  let left = item.points;
  return titles.map((title) => {
    const own = [...(byTitle.get(title)?.values() ?? [])];
    const points = left.filter(({ at }) => own.some(({ queuedAt }) => at <= queuedAt));
    left = left.slice(points.length);
    return { title, runs: own, points };
  });
}

export function stateOf({ runs }: Phase): RunState {
  if (runs.some(({ state }) => state === 'running')) return 'running';
  if (!runs.length || runs.some(isActive)) return 'queued';
  return runs.find(({ state }) => state !== 'completed')?.state ?? 'completed';
}

/** Returns the phase that is at work. Between two phases, it returns the one that ran last. */
export function currentPhase(phases: readonly Phase[]): Phase | undefined {
  return phases.find(({ runs }) => runs.some(isActive)) ?? phases.findLast(({ runs }) => runs.length > 0);
}
