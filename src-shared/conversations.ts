import type { Mode } from './settings/settings';

/** The branch that a conversation has to itself. */
export interface Branch {
  name: string;
  /** The project's folder in the branch's worktree. It is absent from the disk while the conversation is archived. */
  dir: string;
}

export interface ConversationInfo {
  id: string;
  /** The title is empty until the first message. */
  title: string;
  /** An absolute path. */
  project: string;
  /** Whether Muster made the project folder, because the user chose none. */
  scratch: boolean;
  /** This is null for a conversation that works in the project's own folder. */
  branch: Branch | null;
  mode: Mode;
  /** PROVIDER/ID, or null to follow the settings. */
  model: string | null;
  /** Whether the main agent only reads until the user has approved a plan. */
  planFirst?: boolean;
  pinned: boolean;
  archived: boolean;
  updatedAt: number;
}

/**
 * `waiting` means that an approval is open. `review` means idle, with work that has not landed, and `plan` means idle,
 * with a plan that waits for the user.
 */
export const STATUSES = ['idle', 'busy', 'waiting', 'review', 'plan'] as const;

export interface ConversationEntry extends ConversationInfo {
  status: (typeof STATUSES)[number];
}

/** Returns the folder that a conversation works in. */
export function dirOf({ project, branch }: Pick<ConversationInfo, 'project' | 'branch'>): string {
  return branch?.dir ?? project;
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
  /** Why subagents cannot have worktrees here, and what to do about it. */
  problem: string | null;
  /** Ignored files such as `.env` that worktrees lack until `.worktreeinclude` lists them. */
  includeOffers: string[];
}

/** Commands that suit the project's files. They are put together from Muster's own words, never from the files' text. */
export interface Proposal {
  /** The file that the proposal is based on, such as `Cargo.toml`. */
  source: string;
  verify: string | null;
  /** The command that installs the dependencies, or null where the build tool fetches them itself. */
  setup: string | null;
  /** Whether the user's project has no installed dependencies to lend, so that `verify` needs `setup`. */
  needsSetup: boolean;
}

/** How the project's set-up and verify commands did in a fresh workspace. */
export interface ProjectCheck {
  ok: boolean;
  summary: string;
  output: string;
  /** How the workspace differs from the user's own folder, and what would remove each difference. */
  differences: Difference[];
}

export interface Difference {
  message: string;
  /** The ignored files that the workspace would get if they were included. */
  include?: string[];
  /** A set-up command that would remove the difference. */
  setup?: string;
}
