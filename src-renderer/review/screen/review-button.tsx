import { FileDiff } from 'lucide-react';
import type { ReactNode } from 'react';
import { useTranscript } from '../../conversation/conversation-store';
import { Button } from '../../ui/button';
import { hasChanges } from '../landing-view';
import { openReview } from './review-store';

/** Opens the review of the whole conversation. It shows once there is something to review. */
export function ReviewButton(): ReactNode {
  const unlanded = useTranscript((transcript) => transcript.unlanded);
  const hasAny = useTranscript(({ record, runs }) => record.length > 0 || runs.values().some(hasChanges));
  if (!hasAny) return null;
  return (
    <Button
      icon={FileDiff}
      aria-label="Review changes"
      title={unlanded ? `Review changes: ${unlanded} waiting` : 'Review changes'}
      onClick={() => openReview({ kind: 'conversation' })}
    >
      <span className="@max-3xl:hidden">Review</span>
      {unlanded > 0 && <span className="rounded-full bg-accent-wash px-1.5 text-accent tabular-nums">{unlanded}</span>}
    </Button>
  );
}
