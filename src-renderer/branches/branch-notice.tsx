import type { ReactNode } from 'react';
import { type ConversationEntry, isBusy } from '../../src-shared/conversations';
import { act } from '../app/bridge';
import { useRequest } from '../app/use-request';
import { Button } from '../ui/button';
import { Notice } from '../ui/notice';
import { useWindowFocus } from '../ui/use-window-focus';

/** Says that a conversation is archived, or what has become of its worktree, and offers the cure. */
export function BranchNotice({ entry, onCured }: { entry: ConversationEntry; onCured: () => void }): ReactNode {
  const request = { conversationId: entry.id };
  const mayHaveFault = entry.archived || entry.branch !== null;
  const version = [entry.archived, entry.project, isBusy(entry)];
  const { value: fault, reload } = useRequest('branch.fault', mayHaveFault ? request : null, version);
  useWindowFocus(reload);
  if (!fault || !mayHaveFault) return null;

  async function restore(): Promise<void> {
    await act('branch.restore', request);
    reload();
    onCured();
  }

  return (
    <Notice
      tone={fault.kind === 'archived' ? 'info' : 'warn'}
      actions={<Button onClick={restore}>{fault.kind === 'switched' ? 'Switch back' : 'Restore'}</Button>}
    >
      {fault.message}
    </Notice>
  );
}
