import { flushSync } from 'react-dom';
import type { ActionId } from '../../src-shared/actions';
import { type ConversationEntry, isBusy } from '../../src-shared/conversations';
import { closeAgents, openAgents } from '../agents/agents-store';
import { askToArchive } from '../branches/archiving';
import { MESSAGE_BOX_ID } from '../composer/message-box';
import { ROOMY, showTab, togglePanel, usePanel } from '../panel/panel-store';
import { closeReview, openReview, useReview } from '../review/screen/review-store';
import { openDoctor } from '../settings/doctor/doctor-store';
import { closeSettings, openSettings } from '../settings/settings-store';
import { groupByProject } from '../sidebar/projects';
import { SEARCH_BOX_ID } from '../sidebar/search-box';
import { toggleDock } from '../tryout/dock-store';
import { hasJobs, openEntry, useApp } from './app-store';
import { act } from './bridge';
import { closeScreens, openConversation, startChatBesideOpen, startChatInFolder } from './navigation';
import { closeOverlay, showOverlay, useOverlay } from './overlay-store';
import { showProblem } from './toast-store';

/** These actions need a conversation that has begun. */
export const ON_CONVERSATION = {
  stop: ({ id }) => act('conversation.stop', { conversationId: id }),
  commit: ({ id }) => showOverlay({ kind: 'commit', conversationId: id }),
  push: ({ id }) => showOverlay({ kind: 'pull-request', conversationId: id }),
  rename: (entry) => showOverlay({ kind: 'rename', entry }),
  pin: ({ id, pinned }) => act('conversation.update', { conversationId: id, pinned: !pinned }),
  exportMarkdown: ({ id }) => act('archive.export', { conversationId: id, format: 'markdown' }),
  exportJson: ({ id }) => act('archive.export', { conversationId: id, format: 'json' }),
  bring: (entry) => showOverlay({ kind: 'bring', entry }),
  archive: (entry) => (entry.archived ? act('branch.restore', { conversationId: entry.id }) : askToArchive(entry)),
  delete: (entry) => showOverlay({ kind: 'delete', entry }),
} satisfies Partial<Record<ActionId, (entry: ConversationEntry) => unknown>>;

export type ConversationAction = keyof typeof ON_CONVERSATION;

const ON_WINDOW: Record<Exclude<ActionId, ConversationAction>, () => unknown> = {
  newChat: startChatBesideOpen,
  openFolder: startChatInFolder,
  settings() {
    closeAgents();
    openSettings('General');
  },
  agents() {
    closeSettings();
    openAgents();
  },
  palette: () =>
    useOverlay.getState().overlay?.kind === 'palette' ? closeOverlay() : showOverlay({ kind: 'palette' }),
  search() {
    // In a narrow window, the open side panel hides the conversation list and its search box.
    if (!matchMedia(ROOMY).matches) usePanel.setState({ open: false });
    focus(SEARCH_BOX_ID);
  },
  write: () => focus(MESSAGE_BOX_ID),
  previous: () => openNeighbour(-1),
  next: () => openNeighbour(1),
  panel: inChat(togglePanel),
  subagents: inChat(() => showTab('Subagents')),
  changes: inChat(() => showTab('Changes')),
  log: inChat(() => showTab('Log')),
  review() {
    const wasOpen = useReview.getState().scope !== null;
    closeScreens();
    if (!wasOpen) openReview({ kind: 'conversation' });
  },
  terminal: toggleDock,
  doctor() {
    closeAgents();
    openDoctor();
  },
  showLogs: () => act('app.showLogs', {}),
};

/** The review covers the chat and its panel, so it closes first. */
function inChat(action: () => void): () => void {
  return () => {
    closeReview();
    action();
  };
}

function isOnConversation(id: ActionId): id is ConversationAction {
  return id in ON_CONVERSATION;
}

export function isAvailable(id: ActionId, entry: ConversationEntry | undefined): boolean {
  if (!isOnConversation(id)) return true;
  if (id === 'bring' && !entry?.branch) return false;
  return (
    entry !== undefined && (id === 'stop' ? isBusy(entry) || hasJobs(useApp.getState(), entry.id) : entry.title !== '')
  );
}

export function runAction(id: ActionId): void {
  const entry = openEntry(useApp.getState());
  if (id !== 'palette') closeOverlay();
  if (!isOnConversation(id)) ON_WINDOW[id]();
  else if (entry && isAvailable(id, entry)) void ON_CONVERSATION[id](entry);
  else if (id === 'bring')
    showProblem({ message: 'This conversation has no branch of its own. It works in your folder.' });
  else if (id !== 'stop') showProblem({ message: 'This conversation is empty. Send a message, or open another.' });
}

function focus(id: string): void {
  flushSync(closeScreens);
  // A closing dialog hands the focus back to its opener in a later task, so the focus is moved after that.
  setTimeout(() => document.getElementById(id)?.focus());
}

function openNeighbour(step: 1 | -1): void {
  const { conversations, openId } = useApp.getState();
  const listed = groupByProject(conversations, openId).flatMap((group) => group.conversations);
  const neighbour = listed.at((listed.findIndex(({ id }) => id === openId) + step) % listed.length);
  if (neighbour) openConversation(neighbour.id);
}
