import type { ReactNode } from 'react';
import type { ConversationEntry } from '../../src-shared/conversations';
import type { Result } from '../../src-shared/ipc';
import { listSome, plural } from '../../src-shared/text';
import { useApp } from '../app/app-store';
import { call } from '../app/bridge';
import { openLatest } from '../app/navigation';
import { useRequest } from '../app/use-request';
import { LossesDialog, Named } from '../branches/losses-dialog';
import { Notice } from '../ui/notice';
import { projectName } from './projects';

async function remove(id: string, accepted: string[]): Promise<Result<void>> {
  const result = await call('archive.delete', { conversationId: id, accepted });
  if (!result.ok) return result;
  useApp.setState(({ conversations }) => ({ conversations: conversations.filter((entry) => entry.id !== id) }));
  if (useApp.getState().openId === id) await openLatest();
  return result;
}

function whatStays(entry: ConversationEntry): string {
  if (entry.branch) return ` So will its worktree. The branch ${entry.branch.name} and its commits stay.`;
  if (entry.scratch) return '';
  return ` The files in ${projectName(entry)} stay as they are, and its landings can no longer be undone.`;
}

export function DeleteDialog({ entry }: { entry: ConversationEntry }): ReactNode {
  const { value: losses, problem } = useRequest('archive.losses', { conversationId: entry.id });
  if (!losses && !problem) return null;

  return (
    <LossesDialog
      entry={entry}
      verb="Delete"
      about={`“${entry.title}” and its subagents' transcripts will be gone for good.${whatStays(entry)}`}
      act={(accepted) => remove(entry.id, accepted)}
      warnings={({ worktree, unlanded }) => (
        <>
          {problem && <Notice tone="bad">{problem.message}</Notice>}
          {losses && losses.scratchFiles.length > 0 && (
            <Notice tone="warn">
              Its scratch folder goes with it, and holds {listSome(losses.scratchFiles)}. Save what you need first.
            </Notice>
          )}
          <Named tone="warn" names={worktree?.uncommitted}>
            This work is not committed, and will be lost. Commit it or bring it into your folder first.
          </Named>
          <Named tone="warn" names={unlanded}>
            The work of {plural(unlanded.length, 'subagent')} has not landed, and will be lost.
          </Named>
          {losses?.tryoutEdits && (
            <Notice tone="warn">Your own edits to {listSome(losses.tryoutEdits)} in a tryout will be lost.</Notice>
          )}
        </>
      )}
    />
  );
}
