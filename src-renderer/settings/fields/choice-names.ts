import type { KeyPlace } from '../../../src-shared/settings/models';
import type { Settings, Thinking } from '../../../src-shared/settings/settings';

export const THEMES: Record<Settings['theme'], string> = { system: 'Follow the system', light: 'Light', dark: 'Dark' };

export const THINKING_LEVELS: Record<Thinking, string> = { off: 'Off', low: 'Low', medium: 'Medium', high: 'High' };

export const KEY_PLACES: Record<KeyPlace, string> = {
  keychain: 'Key in the system keychain',
  unprotected: 'Key stored unprotected',
  memory: 'Key kept until Muster quits',
};

export const WHEN_ALREADY_FAILING = { hold: 'Hold the work', land: 'Land it, unverified' };
