import { Clock } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Run } from '../../src-shared/log/runs';
import { useTranscript } from '../conversation/conversation-store';
import { useCap } from './card/use-status-line';
import { describeQueued } from './card/waits';

/** Says why some of these runs are queued. */
export function QueueNote({ runs }: { runs: readonly Run[] }): ReactNode {
  const cap = useCap();
  const note = useTranscript((transcript) => describeQueued(runs, transcript.runs, cap));
  if (!note) return null;
  return (
    <p
      title="The limit is in Settings → Advanced"
      className="flex shrink-0 gap-2 border-t px-3 py-1.5 text-xs text-muted tabular-nums"
    >
      <Clock className="mt-px" />
      {note}
    </p>
  );
}
