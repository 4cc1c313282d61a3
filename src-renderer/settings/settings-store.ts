import { create } from 'zustand';
import type { Request, Result, SettingsState } from '../../src-shared/ipc';
import type { Problem } from '../../src-shared/problem';
import { act } from '../app/bridge';

export type SettingsTab =
  | 'General'
  | 'Models'
  | 'Integrations'
  | 'Instructions'
  | 'Machines'
  | 'Project'
  | 'Advanced'
  | 'Doctor';

export const TAB_OF_FIX: Record<Exclude<Problem['fix'], 'folder' | undefined>, SettingsTab> = {
  models: 'Models',
  delegation: 'Advanced',
  project: 'Project',
  integrations: 'Integrations',
  search: 'Integrations',
  machines: 'Machines',
};

/** `tab` is null while the dialog is closed. */
export const useSettings = create<{ file: SettingsState | null; tab: SettingsTab | null }>(() => ({
  file: null,
  tab: null,
}));

export function openSettings(tab: SettingsTab): void {
  useSettings.setState({ tab });
}

export function closeSettings(): void {
  useSettings.setState({ tab: null });
}

/** Saves one setting. When `value` is left out, the setting goes back to its default. */
export function saveSetting(path: string[], value?: Request<'settings.set'>['value']): Promise<Result<unknown>> {
  return act('settings.set', value === undefined ? { path } : { path, value });
}
