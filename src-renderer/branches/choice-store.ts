import { create } from 'zustand';
import { suggestBranchName } from '../../src-shared/branch-names';
import type { Problem } from '../../src-shared/problem';
import { useApp } from '../app/app-store';
import { act, call } from '../app/bridge';
import { savedByConversation } from '../app/saved-by-conversation';

/** The branch that a new chat is to work on. It is made when the first message is sent. */
export interface Choice {
  /** The name that the user has typed. While it is empty, the name follows the message. */
  name: string;
  withoutUncommitted: boolean;
  /** Whether the user has seen that the branch exists. */
  mayExist: boolean;
}

export const useChoices = savedByConversation<Choice>('branch-choices');

/** For each conversation, the name of the branch that is being made, or the reason why it was not. */
export const useStarts = create<Record<string, { name: string } | { problem: Problem } | undefined>>(() => ({}));

/** Null chooses the user's own folder. */
export function choose(conversationId: string, changes: Partial<Choice> | null): void {
  const { [conversationId]: old, ...others } = useChoices.getState();
  const choice = changes && { name: '', withoutUncommitted: false, mayExist: false, ...old, ...changes };
  useChoices.setState(choice ? { ...others, [conversationId]: choice } : others, true);
  useStarts.setState({ [conversationId]: undefined });
}

/** Makes the branch that the user has chosen, if they have. Returns whether the message may be sent. */
export async function startChosenBranch(conversationId: string, message: string): Promise<boolean> {
  const choice = useChoices.getState()[conversationId];
  const entry = useApp.getState().conversations.find(({ id }) => id === conversationId);
  if (!choice || !entry || entry.title || entry.scratch) return true;
  const isStarting = (): boolean => 'name' in (useStarts.getState()[conversationId] ?? {});
  if (isStarting()) return false;
  const typed = choice.name.trim();
  useStarts.setState({ [conversationId]: { name: typed || suggestBranchName(message) } });
  const offer = typed ? null : await call('branch.offer', { conversationId });
  if (!isStarting()) return false;
  const name = typed || suggestBranchName(message, offer?.ok ? offer.value.taken : []);
  useStarts.setState({ [conversationId]: { name } });
  const started = await call('branch.start', { ...choice, conversationId, name, message });
  const isWanted = isStarting();
  if (started.ok) choose(conversationId, null);
  else if (isWanted) useStarts.setState({ [conversationId]: { problem: started.problem } });
  return started.ok && isWanted;
}

export function cancelStart(conversationId: string): void {
  useStarts.setState({ [conversationId]: undefined });
  void act('conversation.stop', { conversationId });
}
