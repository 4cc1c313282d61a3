import { existsSync } from 'node:fs';
import type { ConversationEntry } from '../../../src-shared/conversations';
import type { AppState, SettingsState } from '../../../src-shared/ipc';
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

/** Puts together what a page starts from. `keychain` says whether secrets can be saved. */
export function appState(
  settings: SettingsState,
  conversations: ConversationEntry[],
  openId: string | null,
  keychain: boolean,
): AppState {
  return { ...withoutSecrets(settings), conversations, openId, keychain, banner: process.env['MUSTER_BANNER'] ?? null };
}

export function appHandlers(engine: Engine, host: Host, shown: ShownConversation): HandlersFor<'app'> {
  const { home, settings, log } = engine.services;
  return {
    'app.state': () => appState(settings.state(), log.conversations(), shown.pageLoaded(), host.keychain.canProtect()),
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
