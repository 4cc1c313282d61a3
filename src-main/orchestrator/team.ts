import type { ConversationInfo } from '../../src-shared/conversations';
import type { AgentLibrary } from '../agents/library';
import type { Models } from '../models/models';
import type { Log } from '../storage/log';
import type { SettingsFile } from '../storage/settings-file';
import type { Terminals } from '../terminals/terminal';
import type { McpServers } from '../tools/mcp/servers';
import type { Tool } from '../tools/tool';
import type { Project, Worktrees } from '../worktrees/worktrees';
import type { Approvals } from './conversation/approvals';
import type { Journal } from './conversation/journal';
import type { Landings } from './landings/landings';
import type { Slots } from './runs/permits';
import type { Scheduler } from './runs/scheduler';
import type { Workspace } from './runs/work/run-workspace';

/** What all the conversations of a process share. */
export interface Services {
  home: string;
  /** The user's home folder, in which other products keep their files. Null while the user has those switched off. */
  userHome(): string | null;
  log: Log;
  settings: SettingsFile;
  models: Models;
  agents: AgentLibrary;
  terminals: Terminals;
  worktrees: Worktrees;
  slots: Slots;
  mcp: McpServers;
  /** In the app it honours the system's proxy and certificates. */
  fetch: typeof fetch;
  /** The tools that work on files, commands and the web. */
  tools(options: { mayLeaveSandbox: boolean }): Tool[];
  /** Tools from the layer above, for the main agent alone. */
  mainTools(team: Team): Tool[];
  /** False on the command line, where nobody can answer an approval. */
  canAsk: boolean;
}

/** The parts of one conversation, as they see each other. */
export interface Team {
  readonly services: Services;
  readonly journal: Journal;
  readonly scheduler: Scheduler;
  readonly landings: Landings;
  readonly approvals: Approvals;
  readonly main: Parent & { wake(): void };
  /** By run id, for the runs that are at work. */
  readonly workspaces: Map<string, Workspace>;
  info(): ConversationInfo;
  project(): Project;
}

/** The main agent or a subagent, as the one who delegates. */
export interface Parent {
  /** Null for the main agent. */
  id: string | null;
  depth: number;
  model(): string;
  toolNames(): string[];
  /** The characters that one delivery of reports may take in its context. */
  reportLimit(): number;
  /** Waits without holding a slot or spending its time limit. */
  idle<Value>(waiting: Promise<Value>): Promise<Value>;
}
