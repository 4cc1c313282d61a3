import type { Settings } from '../../src-shared/settings/settings';
import { createAgentLibrary } from '../agents/library';
import { httpFetch } from '../common/http/fetch';
import { type Platform, THIS_PLATFORM } from '../common/platform';
import { defaultUserHome } from '../common/product-folders';
import { createModels } from '../models/create-models';
import type { SavedKeys } from '../models/models';
import { Log } from '../storage/log';
import { SettingsFile } from '../storage/settings-file';
import { createTerminals } from '../terminals/terminals';
import { builtInTools } from '../tools/built-in';
import { memoryVault, type ServerVault } from '../tools/mcp/server-vault';
import { McpServers } from '../tools/mcp/servers';
import { webTools } from '../tools/web';
import { createMachines } from '../workspaces/machines';
import type { Lease } from '../workspaces/remote/session/greeting';
import { createWorktrees } from '../worktrees/manager';
import type { ConversationOptions } from './conversation/conversation';
import { Engine } from './engine';
import { OutsidePermits } from './outside/outside-permits';
import { Places } from './runs/places';

export interface EngineOptions {
  home: string;
  strategyTools: ConversationOptions['strategyTools'];
  keys: SavedKeys;
  /** MCP servers' secrets and sign-ins are kept here. Without a vault they last only as long as the engine. */
  vault?: ServerVault;
  /** Model requests, downloads, searches and MCP calls reach the network through this function. */
  fetch?: typeof fetch;
  /** The folder of the shipped agent definitions. */
  builtInDir: string;
  /** The user's home folder. */
  userDir?: string;
  platform?: Platform;
  /** How long other machines go on without word from this process. */
  lease?: Lease;
}

/** The name under which the key for web search is saved. No provider's name can have a colon. */
export const SEARCH_KEY = 'web:search';

export function openEngine(options: EngineOptions): Engine {
  const { home, keys, fetch = httpFetch, builtInDir, userDir = defaultUserHome(), strategyTools } = options;
  const { platform = THIS_PLATFORM } = options;
  const log = new Log(home);
  const settings = new SettingsFile(home);
  const current = (): Settings => settings.current();
  const models = createModels({ home, fetch, settings: current, keys });
  const userHome = (): string | null => (current().otherProducts.homeFolders ? userDir : null);
  const agents = createAgentLibrary({ home, builtInDir, userDir, userHome });
  agents.installBuiltIns();
  const places = new Places(current);
  const outsidePermits = new OutsidePermits((id) => current().providers[id]?.maxConcurrent ?? Infinity);
  settings.onChange(() => [outsidePermits, places].forEach((each) => each.admit()));
  const mcp = new McpServers({
    settings: current,
    vault: options.vault ?? memoryVault(),
    secretVariables: () => models.keyVariables(),
    fetch,
  });
  settings.onChange(() => mcp.refresh());
  const confined = builtInTools({ mayLeaveSandbox: false });
  const leaving = builtInTools({ mayLeaveSandbox: true });
  const web = webTools(current, () => keys.get(SEARCH_KEY)?.key ?? null, fetch);

  return new Engine(
    {
      home,
      platform,
      homes: () => ({ home, userHome: userHome() }),
      log,
      settings,
      models,
      keys,
      agents,
      places,
      machines: createMachines({ home, secretVariables: () => models.keyVariables(), lease: options.lease }),
      outsidePermits,
      mcp,
      fetch,
      terminals: createTerminals({
        home,
        platform,
        secretVariables: () => models.keyVariables(),
        load: () => current().load,
      }),
      worktrees: createWorktrees({ home, platform, syncLog: () => log.sync() }),
      tools: ({ mayLeaveSandbox }) => [...(mayLeaveSandbox ? leaving : confined), ...web()],
    },
    strategyTools,
  );
}
