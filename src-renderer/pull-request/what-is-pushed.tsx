import type { ReactNode } from 'react';
import type { PushPreview } from '../../src-shared/commands/pull-requests';
import { plural } from '../../src-shared/text';
import { showOverlay } from '../app/overlay-store';
import { useRequest } from '../app/use-request';
import { useTranscript } from '../conversation/conversation-store';
import { Button } from '../ui/button';
import { Fold } from '../ui/fold';
import { Notice } from '../ui/notice';

/** Lists the commits that would be pushed, and the agents' work that would be left behind. */
export function WhatIsPushed({ conversationId, preview }: { conversationId: string; preview: PushPreview }): ReactNode {
  const { branch, base, remote, subjects, count } = preview;
  const uncommitted = useRequest('commit.preview', { conversationId, includes: [] }).value?.changes.length ?? 0;
  const unlanded = useTranscript((transcript) => transcript.unlanded);
  const left = [
    uncommitted > 0 && `${plural(uncommitted, 'change')} that ${uncommitted === 1 ? 'is' : 'are'} not committed`,
    unlanded > 0 && `${plural(unlanded, 'change')} that ${unlanded === 1 ? 'has' : 'have'} not landed`,
  ].filter(Boolean);
  const over = base === branch ? `${remote}/${base}` : base;
  return (
    <>
      {left.length > 0 && (
        <Notice
          tone="warn"
          actions={
            uncommitted > 0 && (
              <Button onClick={() => showOverlay({ kind: 'commit', conversationId })}>Commit first…</Button>
            )
          }
        >
          A push leaves behind {left.join(', and ')}.
        </Notice>
      )}
      {count === 0 ? (
        <p className="text-muted">{`${branch} has no commit that ${over} lacks.`}</p>
      ) : (
        <Fold id="pushed-commits" summary={`${branch} has ${plural(count, 'commit')} that ${over} lacks`}>
          <ul className="max-h-32 overflow-y-auto pl-5.5 text-sm" tabIndex={0} aria-label="Commits">
            {subjects.map((subject, index) => (
              <li key={index} className="truncate">
                {subject}
              </li>
            ))}
            {count > subjects.length && <li className="text-muted">And {count - subjects.length} more</li>}
          </ul>
        </Fold>
      )}
    </>
  );
}
