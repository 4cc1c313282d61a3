import { MessageSquareQuote } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Phase } from './phases';
import { RoleColumn } from './role-column';

interface Props {
  phase: Phase;
  titled: boolean;
  large?: boolean;
  /** Whether the larger view covers these columns. Only that view then shows the live text. */
  paused?: boolean;
}

export function PhaseColumns({
  phase: { title, runs, points },
  titled,
  large = false,
  paused = false,
}: Props): ReactNode {
  return (
    <div role="group" aria-label={title} className={`flex flex-col gap-2 ${large ? 'px-5 py-4' : 'p-2'}`}>
      {titled && <h3 className="caption px-1">{title}</h3>}
      {points.map(({ seq, text }) => (
        <Point key={seq} label="Your point" text={text} />
      ))}
      <div className="grid grid-cols-[repeat(auto-fit,minmax(min(11rem,100%),1fr))] gap-2">
        {runs.map((run) => (
          <RoleColumn key={run.id} run={run} large={large} paused={paused} />
        ))}
      </div>
    </div>
  );
}

export function Point({ label, text }: { label: string; text: string }): ReactNode {
  return (
    <p className="flex gap-2 rounded-lg bg-accent-wash px-2.5 py-1.5">
      <MessageSquareQuote className="mt-0.75 text-accent" />
      <span className="min-w-0 wrap-anywhere whitespace-pre-wrap">
        <span className="font-medium">{label}:</span> {text}
      </span>
    </p>
  );
}
