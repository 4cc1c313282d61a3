import { Hourglass } from 'lucide-react';
import type { ReactNode } from 'react';
import { type Run, WAIT_WORDS } from '../../../src-shared/log/runs';
import { formatDuration } from '../../ui/format';
import { useNow } from '../../ui/use-now';

export function WaitLine({ waiting }: { waiting: NonNullable<Run['waiting']> }): ReactNode {
  const waited = formatDuration(useNow(true) - waiting.since);
  return (
    <p className="flex gap-1.5 text-muted tabular-nums">
      <Hourglass className="mt-0.75" />
      {WAIT_WORDS[waiting.cause]} ({waited}). This does not count against its time.
    </p>
  );
}
