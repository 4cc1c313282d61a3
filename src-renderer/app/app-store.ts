import { create } from 'zustand';
import type { ConversationEntry } from '../../src-shared/conversations';
import type { BackgroundJob } from '../../src-shared/jobs';
import type { Problem } from '../../src-shared/problem';

interface AppStore {
  conversations: ConversationEntry[];
  jobs: BackgroundJob[];
  openId: string | null;
  keychain: boolean;
  banner: string | null;
  /** The problem that kept the window from loading its first state. */
  failure: Problem | null;
}

export const useApp = create<AppStore>(() => ({
  conversations: [],
  jobs: [],
  openId: null,
  keychain: true,
  banner: null,
  failure: null,
}));

export function openEntry({ conversations, openId }: AppStore): ConversationEntry | undefined {
  return conversations.find(({ id }) => id === openId);
}

/** Returns the project of the open conversation. */
export function useProject(): string | null {
  return useApp((state) => openEntry(state)?.project ?? null);
}

export function hasJobs({ jobs }: AppStore, conversationId: string): boolean {
  return jobs.some((job) => job.conversationId === conversationId);
}

/** From now on, calls the listener with the id of each conversation that is deleted. */
export function onDeleted(listener: (conversationId: string) => void): void {
  useApp.subscribe(({ conversations }, before) => {
    if (conversations === before.conversations) return;
    const known = new Set(conversations.map(({ id }) => id));
    for (const { id } of before.conversations) if (!known.has(id)) listener(id);
  });
}

/** Returns the part of a request that names the open conversation. */
export function here(): { conversationId: string } {
  return { conversationId: useApp.getState().openId ?? '' };
}
