import type { Vault } from '../vault';

/** What servers need of the keychain, besides saving and reading. */
export interface ServerVault extends Vault {
  /** Whether it can keep a secret past quitting without storing it unprotected. */
  canProtect(): boolean;
  /** Whether something is stored under this name that cannot be read at present, as with a locked keyring. */
  isLocked(name: string): boolean;
  /** Takes in what another process has saved under this name. */
  reload(name: string): Promise<void>;
  /** Gives a secret another name, as it is stored. */
  move(from: string, to: string): Promise<void>;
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
    async move(from, to) {
      const key = keys.get(from);
      if (key !== undefined && keys.delete(from)) keys.set(to, key);
    },
  };
}
