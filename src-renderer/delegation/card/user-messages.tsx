import { Check, Clock } from 'lucide-react';
import type { ReactNode } from 'react';
import { isActive, type Run } from '../../../src-shared/log/runs';

/** Lists what the user has written to a run, and whether the run has read it. */
export function UserMessages({ run }: { run: Run }): ReactNode {
  const unread = isActive(run) ? 'It reads this before its next step' : 'It ended before it read this';
  return (
    <ul aria-label="Your messages" className="flex flex-col gap-1.5">
      {run.steers?.map(({ seq, text, isRead }) => (
        <li key={seq} className="rounded-lg bg-hover px-2.5 py-1.5">
          <p title={text} className="line-clamp-6 wrap-anywhere whitespace-pre-wrap">
            {text}
          </p>
          <p className="mt-0.5 flex items-center gap-1 text-xs text-muted">
            {isRead ? <Check className="size-3" /> : <Clock className="size-3" />}
            {isRead ? 'Read' : unread}
          </p>
        </li>
      ))}
    </ul>
  );
}
