import type { KeyPlace } from '../../../src-shared/settings/models';

/** Where the secrets of servers are kept. In the app it is the keychain. */
export interface ServerVault {
  get(name: string): { key: string; source: KeyPlace } | null;
  save(name: string, key: string, unprotected: boolean): Promise<void>;
  remove(name: string): Promise<void>;
  /** Whether the vault can keep a secret past quitting without storing it unprotected. */
  canProtect(): boolean;
  /** Whether something is stored under this name that cannot be read at present, as with a locked keyring. */
  isLocked(name: string): boolean;
  /** Reads again what is stored under this name, which another process may have changed. */
  reload(name: string): Promise<void>;
  /** Replaces a spent secret, stored as the old one was. If storing fails, the new secret lasts until quitting. */
  update(name: string, key: string): Promise<void>;
  /** Copies a secret to a second name, in the form in which it is stored. */
  copy(from: string, to: string): Promise<void>;
  /** Waits until no process has a claim on this name, and returns a claim that lasts until it is disposed of. */
  claim(name: string): Promise<Disposable>;
}

/** Keeps secrets until the process ends, for an engine that is opened without a keychain. */
export function memoryVault(keys = new Map<string, string>()): ServerVault {
  return {
    get(name) {
      const key = keys.get(name);
      return key === undefined ? null : { key, source: 'memory' };
    },
    save: async (name, key) => void keys.set(name, key),
    remove: async (name) => void keys.delete(name),
    canProtect: () => false,
    isLocked: () => false,
    reload: async () => {},
    update: async (name, key) => void keys.set(name, key),
    async copy(from, to) {
      const key = keys.get(from);
      if (key !== undefined) keys.set(to, key);
    },
    claim: async () => new DisposableStack(),
  };
}
