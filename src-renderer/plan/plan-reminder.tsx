import { Hand } from 'lucide-react';
import type { ReactNode } from 'react';
import { useTranscript } from '../conversation/conversation-store';
import { Button } from '../ui/button';
import { revealRow } from '../ui/reveal-store';
import { isPlanItem } from './plan-items';

/** Says above the composer that a plan waits, once the chat has gone on past its card. */
export function PlanReminder(): ReactNode {
  const seq = useTranscript(({ items, busy }) => {
    const waiting = items.findLast((item) => isPlanItem(item) && item.plan.state === 'waiting');
    const isPassed = waiting && items.some((item) => item.kind === 'user' && item.seq > waiting.seq);
    return isPassed && !busy ? waiting.seq : null;
  });
  if (seq === null) return null;
  return (
    <p className="flex shrink-0 items-center gap-2 rounded-lg border bg-raised py-1 pr-1 pl-3">
      <Hand className="text-warn" />
      <span className="flex-1">The plan still waits for your approval.</span>
      <Button onClick={() => revealRow('Chat', seq)}>Show plan</Button>
    </p>
  );
}
