import { Clock } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import type { Run } from '../../src-shared/log/runs';
import { useTranscript } from '../conversation/conversation-store';
import { useCap } from './card/use-status-line';
import { describeQueued } from './card/waits';

/** Every run is queued for a moment, and a note that came and went with each batch would move what is below it. */
const SHOWN_AFTER_MS = 1000;

/** Says why some of these runs are queued. */
export function QueueNote({ runs }: { runs: readonly Run[] }): ReactNode {
  const cap = useCap();
  const note = useTranscript((transcript) => describeQueued(runs, transcript.runs, cap));
  return note && <Note text={note} />;
}

function Note({ text }: { text: string }): ReactNode {
  const [isDue, setIsDue] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setIsDue(true), SHOWN_AFTER_MS);
    return () => clearTimeout(timer);
  }, []);
  if (!isDue) return null;
  return (
    <p
      title="This computer's limit is in Settings → Advanced, and another machine's in Settings → Machines"
      className="flex shrink-0 gap-2 border-t px-3 py-1.5 text-xs text-muted tabular-nums"
    >
      <Clock className="mt-px" />
      {text}
    </p>
  );
}
