import type { AppState, SettingsState } from '../../src-shared/ipc';
import type { Log } from '../storage/log';
import { hasKeychain } from './keychain';

/** A file that was written by hand can hold secrets, so the window gets only the servers' names. */
export function forWindow(state: SettingsState): SettingsState {
  const mcpServers = Object.fromEntries(Object.keys(state.settings.mcpServers).map((key) => [key, null]));
  return { ...state, settings: { ...state.settings, mcpServers } };
}

export function appState(settings: SettingsState, log: Log, openId: string | null): AppState {
  return {
    ...forWindow(settings),
    conversations: log.conversations(),
    openId,
    keychain: hasKeychain(),
    banner: process.env['MUSTER_BANNER'] ?? null,
  };
}
