import type { LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Run } from '../../src-shared/log/runs';
import { Doer } from '../outside/card-facts';
import { useSought } from '../panel/use-sought';
import { describeCounts } from './card/run-facts';

export interface GroupProps {
  id: string;
  label: string;
  runs: Run[];
  /** Draws a member's card, with those of its own subagents. */
  card: (run: Run) => ReactNode;
}

interface Props extends Omit<GroupProps, 'card'> {
  icon: LucideIcon;
  kind: string;
  action: ReactNode;
  children: ReactNode;
}

/** Draws the frame around the runs that one task made: a fan-out, or rival attempts. */
export function GroupBox({ id, label, runs, icon: Icon, kind, action, children }: Props): ReactNode {
  const box = useSought('Subagents', id);
  // A fan-out's cards are closed, so its frame names the agent that they share.
  const outsider = runs.find(({ outside, group }) => outside && group?.kind === 'fan-out');
  return (
    <section
      ref={box}
      tabIndex={-1}
      aria-label={`${kind}: ${label}`}
      className="flex flex-col gap-2 rounded-xl border bg-raised p-3"
    >
      <div className="flex gap-2">
        <Icon className="mt-0.75 text-muted" />
        <div className="min-w-0 flex-1">
          <p className="flex items-center gap-2">
            <span title={label} className="flex-1 truncate font-medium">
              {label}
            </span>
            {outsider && (
              <span className="flex max-w-[55%] text-xs text-muted">
                <Doer run={outsider} />
              </span>
            )}
          </p>
          <p className="text-xs text-muted">
            {kind} · <span className="inline-block">{describeCounts(runs)}</span>
          </p>
        </div>
        {action}
      </div>
      {children}
    </section>
  );
}
