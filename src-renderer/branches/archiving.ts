import { listLosses } from '../../src-shared/commands/branches';
import { type ConversationEntry, isBusy } from '../../src-shared/conversations';
import type { Result } from '../../src-shared/ipc';
import { hasJobs, useApp } from '../app/app-store';
import { call } from '../app/bridge';
import { openLatest, startChat } from '../app/navigation';
import { showOverlay } from '../app/overlay-store';
import { showProblem } from '../app/toast-store';

export async function archive({ id, project, scratch }: ConversationEntry, accepted: string[]): Promise<Result<void>> {
  const result = await call('branch.archive', { conversationId: id, accepted });
  if (!result.ok) return result;
  useApp.setState(({ conversations }) => ({
    conversations: conversations.map((entry) => (entry.id === id ? { ...entry, archived: true } : entry)),
  }));
  const { openId, conversations } = useApp.getState();
  if (openId === id)
    await (scratch || conversations.some((entry) => !entry.archived) ? openLatest() : startChat(project));
  return result;
}

/** Archives at once where nothing is at stake, and asks first otherwise. */
export async function askToArchive(entry: ConversationEntry): Promise<void> {
  const losses = await call('branch.losses', { conversationId: entry.id });
  const isQuiet = !isBusy(entry) && !hasJobs(useApp.getState(), entry.id);
  const { worktree, unlanded } = losses.ok ? losses.value : {};
  if (!isQuiet || unlanded?.length !== 0 || (worktree && listLosses(worktree).length > 0))
    return showOverlay({ kind: 'archive', entry });
  const result = await archive(entry, []);
  if (!result.ok) showProblem(result.problem);
}
