import { FileDiff, LoaderCircle } from 'lucide-react';
import type { ReactNode } from 'react';
import { isActive } from '../../src-shared/log/runs';
import { plural } from '../../src-shared/text';
import { useTranscript } from '../conversation/conversation-store';
import { showTab } from '../panel/panel-store';
import { openReview } from '../review/screen/review-store';
import { isSaving } from './card/run-facts';

const PILL =
  'flex h-7 items-center gap-1.5 rounded-full bg-accent-wash px-3 text-xs font-medium text-accent tabular-nums hover:ring-1';

export function DelegationIndicator(): ReactNode {
  const active = useTranscript((transcript) => transcript.active);
  const saving = useTranscript(({ runs }) => runs.values().filter(isActive).every(isSaving));
  const unlanded = useTranscript((transcript) => transcript.unlanded);
  return (
    <div className="flex gap-1.5 empty:hidden">
      {active > 0 && (
        <button type="button" className={PILL} onClick={() => showTab('Subagents')}>
          <LoaderCircle className="motion-safe:animate-spin" />
          {saving ? 'Stopped. Saving the work…' : `${plural(active, 'subagent')} active`}
        </button>
      )}
      {unlanded > 0 && (
        <button type="button" className={PILL} onClick={() => openReview({ kind: 'conversation' })}>
          <FileDiff />
          Review {plural(unlanded, 'change')}
        </button>
      )}
    </div>
  );
}
