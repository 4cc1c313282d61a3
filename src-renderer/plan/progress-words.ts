import type { Landing, Run } from '../../src-shared/log/runs';
import { describeCounts, type ShownState, shownState } from '../delegation/card/run-facts';

/** A completed run that has changes is counted by what has become of them. */
const LANDINGS: Record<Exclude<Landing['state'], 'none'>, string> = {
  conflict: 'in conflict',
  verify_failed: 'held by verify',
  pending: 'to review',
  landed: 'landed',
  undone: 'undone',
  discarded: 'discarded',
};

/** The first of these states that any run has stands for all of them. */
const FOREMOST: ShownState[] = ['running', 'landing', 'waiting', 'queued', 'failed', 'timed_out', 'aborted'];

export function describeProgress(runs: readonly Run[]): string {
  const byLanding = Map.groupBy(runs, ({ state, landing }): string => (state === 'completed' ? landing.state : 'none'));
  const landings = Object.entries(LANDINGS).flatMap(([state, word]) => {
    const count = byLanding.get(state)?.length;
    return count ? [`${count} ${word}`] : [];
  });
  return [describeCounts(byLanding.get('none') ?? []), ...landings].filter(Boolean).join(' · ');
}

export function stateOfAll(runs: readonly Run[]): ShownState {
  const states = new Set(runs.map(shownState));
  const isHeld = runs.some(({ landing }) => landing.state === 'conflict' || landing.state === 'verify_failed');
  return FOREMOST.find((state) => states.has(state)) ?? (isHeld ? 'waiting' : 'completed');
}
