import type { ReactNode } from 'react';
import { plural } from '../../src-shared/text';
import { Markdown } from '../markdown/markdown';
import { Fold } from '../ui/fold';

/** `shed` counts the results and images that were set aside in place of a summary. */
export function CompactionMark({ seq, summary, shed }: { seq: number; summary: string; shed: number }): ReactNode {
  return (
    <div className="py-1.5">
      <Fold
        id={`chat-${seq}`}
        summary={shed ? 'Old output was set aside to make room' : 'Earlier messages were summed up to make room'}
        className="after:ml-1 after:flex-1 after:border-t after:border-dashed after:border-edge"
      >
        <div className="flex flex-col gap-2 rounded-lg border bg-sunken px-3 py-2.5">
          <p className="caption">
            {shed
              ? `The model has a note in place of ${plural(shed, 'older result')}, and can read each again.`
              : 'The model now reads this in their place.'}{' '}
            The chat and the Log keep everything.
          </p>
          {summary && <Markdown text={summary} />}
        </div>
      </Fold>
    </div>
  );
}
