import type { AppState, SettingsState } from '../../src-shared/ipc';
import { requireFolder } from '../orchestrator/projects/require-folder';
import { settingsPath } from '../storage/home';
import { readJsonObject } from '../storage/json-file';
import { Log } from '../storage/log';
import { parseSettings } from '../storage/parse-settings';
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

/** What a launch shows, where that can be told without the engine: null when a conversation must first be made. */
export function stateAtLaunch(home: string, folder: string | null): AppState | null {
  try {
    using log = new Log(home);
    const path = settingsPath(home);
    const settings = parseSettings(readJsonObject(path));
    const project = folder && requireFolder(folder);
    const latest = log.conversations().find((entry) => project === null || entry.project === project);
    return latest ? appState({ settings, path, problem: null }, log, latest.id) : null;
  } catch {
    // The engine tells the user what is wrong.
    return null;
  }
}
