import type { ReactNode } from 'react';
import { type ConversationEntry, isBusy } from '../../src-shared/conversations';
import { listSome, plural } from '../../src-shared/text';
import { hasJobs, useApp } from '../app/app-store';
import { act } from '../app/bridge';
import { openLatest } from '../app/navigation';
import { closeOverlay } from '../app/overlay-store';
import { useRequest } from '../app/use-request';
import { Confirm } from '../ui/modal';
import { Notice } from '../ui/notice';
import { projectName } from './projects';

async function remove(id: string): Promise<void> {
  if (!(await act('archive.delete', { conversationId: id })).ok) return;
  useApp.setState(({ conversations }) => ({ conversations: conversations.filter((entry) => entry.id !== id) }));
  if (useApp.getState().openId === id) await openLatest();
}

export function DeleteDialog({ entry }: { entry: ConversationEntry }): ReactNode {
  const now = useApp(({ conversations }) => conversations.find(({ id }) => id === entry.id)) ?? entry;
  const hasJob = useApp((app) => hasJobs(app, entry.id));
  const { value: losses, problem } = useRequest('archive.losses', { conversationId: entry.id });
  // The dialog waits for its warnings, so that the user cannot confirm without seeing them.
  if (!losses && !problem) return null;

  return (
    <Confirm
      title="Delete this conversation?"
      action="Delete"
      onConfirm={() => remove(entry.id)}
      onClose={closeOverlay}
    >
      <p className="wrap-anywhere">
        “{entry.title}” and its subagents' transcripts will be gone for good.
        {!entry.scratch &&
          ` The files in ${projectName(entry)} stay as they are, and its landings can no longer be undone.`}
        {(isBusy(now) || hasJob) && ' The work under way will be stopped.'}
      </p>
      {problem && <Notice tone="bad">{problem.message}</Notice>}
      {losses && losses.scratchFiles.length > 0 && (
        <Notice tone="warn">
          Its scratch folder goes with it, and holds {listSome(losses.scratchFiles)}. Save what you need first.
        </Notice>
      )}
      {losses && losses.unlanded > 0 && (
        <Notice tone="warn">The work of {plural(losses.unlanded, 'subagent')} has not landed, and will be lost.</Notice>
      )}
      {losses?.tryoutEdits && (
        <Notice tone="warn">Your own edits to {listSome(losses.tryoutEdits)} in a tryout will be lost.</Notice>
      )}
    </Confirm>
  );
}
