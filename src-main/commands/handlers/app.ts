import { existsSync } from 'node:fs';
import type { SettingsState } from '../../../src-shared/ipc';
import { ensureDiagnosticLog } from '../../common/diagnostics';
import type { Engine } from '../../orchestrator/engine';
import type { HandlersFor } from '../handler';
import type { Host } from '../host';
import type { ShownConversation } from '../shown-conversation';

/** A settings file that was written by hand can hold secrets, so a client gets only the names of its MCP servers. */
export function withoutSecrets(state: SettingsState): SettingsState {
  const mcpServers = Object.fromEntries(Object.keys(state.settings.mcpServers).map((key) => [key, null]));
  return { ...state, settings: { ...state.settings, mcpServers } };
}

export function appHandlers(engine: Engine, host: Host, shown: ShownConversation): HandlersFor<'app'> {
  const { home, settings, log } = engine.services;
  return {
    'app.state': () => ({
      ...withoutSecrets(settings.state()),
      conversations: log.conversations(),
      openId: shown.pageLoaded(),
      keychain: host.keychain.canProtect(),
      banner: process.env['MUSTER_BANNER'] ?? null,
    }),
    'app.showing': ({ conversationId }) => shown.showing(conversationId),
    'app.showProject': ({ project }) => shown.showProject(project),
    'app.chooseFolder': () => host.chooseFolder(),
    'app.openLink': ({ url }) => host.openLink(url),
    'app.copy': ({ text }) => host.copy(text),
    'app.showLogs': () => host.reveal(ensureDiagnosticLog(home)),
    'app.revealSettings'() {
      const { path } = settings.state();
      if (!existsSync(path)) settings.set(['mode'], settings.current().mode);
      host.reveal(path);
    },
  };
}
