import type { ProviderInfo } from '../../src-shared/settings/models';
import { KEY_PLACES } from '../settings/fields/choice-names';

export function describeKey({ key, keyLocked, keyVariable, signIn, ready }: ProviderInfo): string {
  if (signIn) return `Signs in with ${signIn}`;
  if (keyLocked) return 'Key saved, but the keychain is locked. Unlock it and restart Muster.';
  if (key === 'none') return ready ? 'Needs no key' : 'No key yet';
  return key === 'environment' ? `Key found in ${keyVariable ?? 'the environment'}` : KEY_PLACES[key];
}

export const BUILT_IN_ABOUT = 'Free and private, with no account. Slower and less able than a hosted model.';
