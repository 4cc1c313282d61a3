import { Circle, CircleCheck, CircleDot } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Checklist } from '../../src-shared/log/outside';
import { ITEM_WORDS } from '../../src-shared/log/outside-words';

const LOOKS = {
  pending: { icon: Circle, color: 'text-muted' },
  in_progress: { icon: CircleDot, color: 'text-accent' },
  completed: { icon: CircleCheck, color: 'text-good' },
};

export function ChecklistItems({ checklist }: { checklist: Checklist }): ReactNode {
  return (
    <ol aria-label="Checklist" className="flex flex-col gap-1 text-xs">
      {checklist.map(({ text, state }, index) => {
        const { icon: Icon, color } = LOOKS[state];
        return (
          <li key={index} className="flex items-start gap-1.5">
            <Icon role="img" aria-label={ITEM_WORDS[state]} className={`mt-0.5 size-3 ${color}`} />
            <span className={`min-w-0 wrap-anywhere ${state === 'completed' ? 'text-muted' : ''}`}>{text}</span>
          </li>
        );
      })}
    </ol>
  );
}
