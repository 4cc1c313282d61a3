import type { ReactNode } from 'react';
import type { CommitFailure } from '../../src-shared/log/commits';
import { act } from '../app/bridge';
import { closeOverlay } from '../app/overlay-store';
import { closeReview } from '../review/screen/review-store';
import { Button } from '../ui/button';
import { Notice } from '../ui/notice';
import { Output } from '../ui/output';
import { forget } from './commit-store';

async function handOver(conversationId: string): Promise<void> {
  if (!(await act('commit.handOver', { conversationId })).ok) return;
  forget('failures', [conversationId]);
  closeOverlay();
  closeReview();
}

interface Props {
  failure: CommitFailure;
  /** Without this, the failure is not offered to the agent. */
  conversationId?: string;
  children?: ReactNode;
}

/** Shows why a commit was not made, with all that git and its hooks printed. */
export function CommitFailureNotice({
  failure: { cause, message, output },
  conversationId,
  children,
}: Props): ReactNode {
  return (
    <Notice
      tone={cause === 'stopped' ? 'warn' : 'bad'}
      actions={
        cause === 'hook' &&
        conversationId && <Button onClick={() => handOver(conversationId)}>Hand it to the agent</Button>
      }
    >
      {message} {children}
      {output && (
        <div className="mt-2">
          <Output label={cause === 'hook' ? 'Output of the hook' : 'Output of git'}>{output}</Output>
        </div>
      )}
    </Notice>
  );
}
