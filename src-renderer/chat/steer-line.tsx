import { CornerDownRight } from 'lucide-react';
import type { ReactNode } from 'react';
import { runNameAmong } from '../../src-shared/log/run-names';
import { useTranscript } from '../conversation/conversation-store';
import { showCard } from '../panel/panel-store';

/** Shows in the chat what the user wrote to one subagent. The run's name leads to its card. */
export function SteerLine({ runId, text }: { runId: string; text: string }): ReactNode {
  const name = useTranscript(({ runs }) => {
    const run = runs.get(runId);
    return run ? runNameAmong(run, runs.values(), 80) : runId;
  });
  return (
    <div role="group" aria-label="Your message to a subagent" className="flex flex-col items-end gap-1 py-2">
      <button
        type="button"
        onClick={() => showCard(runId)}
        className="flex max-w-[85%] items-center gap-1.5 text-xs text-muted hover:text-ink"
      >
        <CornerDownRight className="size-3" />
        <span className="truncate">To “{name}”</span>
      </button>
      <p
        tabIndex={0}
        className="max-h-40 max-w-[85%] overflow-y-auto rounded-2xl bg-hover px-3.5 py-1.5 wrap-anywhere whitespace-pre-wrap"
      >
        {text}
      </p>
    </div>
  );
}
