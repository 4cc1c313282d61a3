import {
  CircleCheck,
  CircleDashed,
  CircleStop,
  CircleX,
  ClockAlert,
  GitMerge,
  Hourglass,
  LoaderCircle,
  type LucideIcon,
} from 'lucide-react';
import type { ReactNode } from 'react';
import type { Run } from '../../../src-shared/log/runs';
import { formatDuration } from '../../ui/format';
import { useNow } from '../../ui/use-now';
import { type ShownState, STATE_WORDS, workedFor } from './run-facts';

export const STATE_LOOKS: Record<ShownState, { icon: LucideIcon; text: string; fill: string; wash: string }> = {
  queued: { icon: CircleDashed, text: 'text-muted', fill: 'bg-line', wash: 'bg-sunken' },
  running: { icon: LoaderCircle, text: 'text-accent', fill: 'bg-accent-fill', wash: 'bg-accent-wash' },
  waiting: { icon: Hourglass, text: 'text-muted', fill: 'bg-accent-fill/30', wash: 'bg-sunken' },
  landing: { icon: GitMerge, text: 'text-accent', fill: 'bg-good/30', wash: 'bg-accent-wash' },
  completed: { icon: CircleCheck, text: 'text-good', fill: 'bg-good/70', wash: 'bg-good-wash' },
  failed: { icon: CircleX, text: 'text-bad', fill: 'bg-bad/80', wash: 'bg-bad-wash' },
  aborted: { icon: CircleStop, text: 'text-muted', fill: 'bg-muted/60', wash: 'bg-hover' },
  timed_out: { icon: ClockAlert, text: 'text-warn', fill: 'bg-warn/80', wash: 'bg-warn-wash' },
};

export function StateIcon({ state, still = false }: { state: ShownState; still?: boolean }): ReactNode {
  const { icon: Icon, text } = STATE_LOOKS[state];
  return <Icon className={`${text} ${state === 'running' && !still ? 'motion-safe:animate-spin' : ''}`} />;
}

export function StateWord({ state, saving = false }: { state: ShownState; saving?: boolean }): ReactNode {
  return <span className={`shrink-0 ${STATE_LOOKS[state].text}`}>{saving ? 'Saving' : STATE_WORDS[state]}</span>;
}

export function Duration({ run }: { run: Run }): ReactNode {
  const now = useNow(run.state === 'running');
  return run.spans.length > 0 && <span className="shrink-0 tabular-nums">{formatDuration(workedFor(run, now))}</span>;
}
