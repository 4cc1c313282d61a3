import type { KeyPlace } from '../../src-shared/settings/models';

/** Where the secrets that the user enters are kept. In the app it is the keychain. */
export interface Vault {
  get(name: string): { key: string; source: KeyPlace } | null;
  save(name: string, key: string, unprotected: boolean): Promise<void>;
  remove(name: string): Promise<void>;
}
