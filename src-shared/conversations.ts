import type { Mode } from './settings';

export interface ConversationInfo {
  id: string;
  /** Empty until the first message. */
  title: string;
  /** An absolute path. */
  project: string;
  /** Whether Muster made the project folder, because the user chose none. */
  scratch: boolean;
  mode: Mode;
  /** PROVIDER/ID, or null to follow the settings. */
  model: string | null;
  pinned: boolean;
  updatedAt: number;
}

/** `waiting`: an approval is open. `review`: idle, with work that has not landed. */
export const STATUSES = ['idle', 'busy', 'waiting', 'review'] as const;

export interface ConversationEntry extends ConversationInfo {
  status: (typeof STATUSES)[number];
}

export function isBusy({ status }: ConversationEntry): boolean {
  return status === 'busy' || status === 'waiting';
}

export interface SearchHit {
  conversationId: string;
  /** The event that matched, and the subagent that it belongs to. Both are null when only the title matched. */
  seq: number | null;
  runId: string | null;
  excerpt: string;
}

export interface ProjectStatus {
  exists: boolean;
  branch: string | null;
  /** Why subagents cannot have worktrees here, and the cure. */
  problem: string | null;
  /** Ignored files such as `.env` that worktrees lack until `.worktreeinclude` lists them. */
  includeOffers: string[];
}
