import type { ReactNode } from 'react';
import { isActive, type Run } from '../../src-shared/log/runs';
import { countByState, describeCounts } from './card/run-facts';
import { STATE_LOOKS } from './card/run-state';

/** The order of the bar's segments. The ended states are not listed, so they sort first. */
const ORDER = ['running', 'queued'];

export function ProgressBar({ runs }: { runs: readonly Run[] }): ReactNode {
  const counts = countByState(runs).toSorted((a, b) => ORDER.indexOf(a.state) - ORDER.indexOf(b.state));
  return (
    <span
      role="progressbar"
      aria-label="Progress"
      aria-valuemax={runs.length}
      aria-valuenow={runs.filter((run) => !isActive(run)).length}
      aria-valuetext={describeCounts(runs)}
      className="flex h-1.5 w-24 shrink-0 overflow-hidden rounded-full"
    >
      {counts.map(({ state, count }) => (
        <span key={state} className={STATE_LOOKS[state].fill} style={{ flexGrow: count }} />
      ))}
    </span>
  );
}
