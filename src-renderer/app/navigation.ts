import { closeAgents } from '../agents/agents-store';
import { hasDraft } from '../composer/drafts';
import { loadConversation } from '../conversation/conversation-store';
import { closePreview } from '../files/preview-store';
import { switchPanel } from '../panel/panel-store';
import { closeReview } from '../review/screen/review-store';
import { closeSettings } from '../settings/settings-store';
import { clearReveal } from '../ui/reveal-store';
import { here, openEntry, useApp } from './app-store';
import { act, call } from './bridge';

/** Closes the screens that lie over the conversation. */
export function closeScreens(): void {
  closeSettings();
  closeAgents();
  closePreview();
  closeReview();
}

export function openConversation(id: string): void {
  closeScreens();
  const { openId } = useApp.getState();
  if (openId === id) return;
  useApp.setState({ openId: id });
  switchPanel(openId, id);
  clearReveal();
  loadConversation(id);
  // If this call fails, loading fails for the same reason, and the conversation shows that failure.
  void call('app.showing', { conversationId: id });
}

export async function openLatest(): Promise<void> {
  const [latest] = useApp
    .getState()
    .conversations.filter((entry) => !entry.archived)
    .toSorted((a, b) => b.updatedAt - a.updatedAt);
  if (latest) openConversation(latest.id);
  else await startChat(null);
}

/** Opens a new conversation. The engine reuses the latest blank one and resets it, which a draft must not suffer. */
export async function startChat(project: string | null): Promise<void> {
  const [blank] = useApp
    .getState()
    .conversations.filter(
      (entry) => !entry.title && !entry.branch && (project === null ? entry.scratch : entry.project === project),
    );
  const created = await act('conversation.create', { project, fresh: blank && hasDraft(blank.id) });
  if (!created.ok) return;
  useApp.setState(({ conversations }) => ({
    conversations: [{ ...created.value, status: 'idle' }, ...conversations.filter(({ id }) => id !== created.value.id)],
  }));
  openConversation(created.value.id);
}

export function startChatBesideOpen(): Promise<void> {
  const entry = openEntry(useApp.getState());
  return startChat(entry && !entry.scratch ? entry.project : null);
}

export async function startChatInFolder(): Promise<void> {
  const folder = await askForFolder();
  if (folder) await startChat(folder);
}

/** Asks for a folder and makes it the open conversation's project, at the start or after the project has moved. */
export async function chooseFolder(): Promise<void> {
  const conversation = here();
  const project = await askForFolder();
  if (project) await act('conversation.update', { ...conversation, project });
}

async function askForFolder(): Promise<string | null> {
  const chosen = await act('app.chooseFolder', {});
  return chosen.ok ? chosen.value : null;
}
