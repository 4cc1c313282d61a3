import type { AgentLibrary } from '../agents/library';
import type { Platform } from '../common/platform';
import type { Models, SavedKeys } from '../models/models';
import type { Homes } from '../skills/find';
import type { Log } from '../storage/log';
import type { SettingsFile } from '../storage/settings-file';
import type { Terminals } from '../terminals/terminal';
import type { McpServers } from '../tools/mcp/servers';
import type { Tool } from '../tools/tool';
import type { Machines } from '../workspaces/machine';
import type { Worktrees } from '../worktrees/worktrees';
import type { OutsidePermits } from './outside/outside-permits';
import type { Places } from './runs/places';

/** What all the conversations of a process share. */
export interface Services {
  home: string;
  platform: Platform;
  /** Returns Muster's home, and also the user's home if other products' files there are to be read. */
  homes(this: void): Homes;
  log: Log;
  settings: SettingsFile;
  models: Models;
  keys: SavedKeys;
  agents: AgentLibrary;
  terminals: Terminals;
  worktrees: Worktrees;
  machines: Machines;
  places: Places;
  outsidePermits: OutsidePermits;
  mcp: McpServers;
  /** In the app, this function honours the system's proxy and certificates. */
  fetch: typeof fetch;
  /** Returns the tools that work on files, commands and the web. */
  tools(this: void, options: { mayLeaveSandbox: boolean }): Tool[];
}
