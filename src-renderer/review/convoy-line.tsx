import type { ReactNode } from 'react';
import { verifiedWith } from '../../src-shared/log/merge-queue';
import type { Run } from '../../src-shared/log/runs';
import { useTranscript } from '../conversation/conversation-store';
import { nameSome } from './verdict';

const MOST_NAMES = 8;

/** Names the changes that a run's work is being verified with now. */
export function ConvoyLine({ run }: { run: Run }): ReactNode {
  const names = useTranscript(({ runs }) => nameSome(verifiedWith(run), runs, MOST_NAMES));
  return names && <p className="text-xs wrap-anywhere text-muted">Being verified with {names}</p>;
}
