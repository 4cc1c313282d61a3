import type { ReactNode } from 'react';
import { STATE_WORDS } from '../delegation/card/run-facts';
import { StateIcon } from '../delegation/card/run-state';
import { type Phase, stateOf } from './phases';

interface Props {
  phases: readonly Phase[];
  shown: string | null;
  onPick: (title: string) => void;
}

export function PhaseBar({ phases, shown, onPick }: Props): ReactNode {
  return (
    <ol aria-label="Phases" className="flex flex-wrap gap-0.5 p-1.5">
      {phases.map((phase) => {
        const { title, runs } = phase;
        const done = runs.filter(({ state }) => state === 'completed').length;
        return (
          <li key={title}>
            <button
              type="button"
              disabled={!runs.length}
              aria-pressed={title === shown}
              onClick={() => onPick(title)}
              className="relative flex h-7 items-center gap-1.5 rounded-md px-2 text-xs font-medium enabled:hover:bg-hover disabled:text-muted aria-pressed:bg-accent-wash"
            >
              <StateIcon state={stateOf(phase)} />
              {title}
              {runs.length > 1 && (
                <span className="font-normal text-muted tabular-nums">
                  {done}/{runs.length}
                </span>
              )}
              <span className="sr-only">{runs.length ? STATE_WORDS[stateOf(phase)] : 'To come'}</span>
            </button>
          </li>
        );
      })}
    </ol>
  );
}
