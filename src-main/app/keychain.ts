import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { safeStorage } from 'electron';
import pLimit from 'p-limit';
import { z } from 'zod';
import { codeOf, messageOf, ProblemError } from '../../src-shared/problem';
import { logSwallowed } from '../common/diagnostics';
import { writeWhole } from '../common/write-whole';
import type { SavedKeys } from '../models/models';
import { waitForLock } from '../storage/file-lock';
import type { ServerVault } from '../tools/mcp/server-vault';

const fileSchema = z.record(
  z.string(),
  z.union([z.object({ encrypted: z.string() }), z.object({ unprotected: z.string() })]),
);
type Stored = z.infer<typeof fileSchema>;
type Saved = NonNullable<ReturnType<SavedKeys['get']>>;

/** With no keyring, Chromium on Linux encrypts with a password that everyone knows. */
export function hasKeychain(): boolean {
  return process.platform !== 'linux' || !['basic_text', 'unknown'].includes(safeStorage.getSelectedStorageBackend());
}

/** Keeps keys in `keys.json`, encrypted by the system's keychain. A key goes to its service, never to the window. */
export class Keychain implements SavedKeys, ServerVault {
  readonly #path: string;
  readonly #locks: string;
  readonly #keys = new Map<string, Saved>();
  readonly #locked = new Set<string>();
  readonly #inOrder = pLimit(1);

  private constructor(home: string) {
    this.#path = join(home, 'keys.json');
    this.#locks = join(home, 'key-locks');
  }

  /** A key that cannot be read now, as with a locked keyring, counts as missing and stays in the file. */
  static async open(home: string): Promise<Keychain> {
    const keychain = new Keychain(home);
    for (const [name, stored] of Object.entries((await keychain.#read().catch(unreadable)) ?? {}))
      await keychain.#take(name, stored);
    return keychain;
  }

  get(name: string): Saved | null {
    return this.#keys.get(name) ?? null;
  }

  canProtect(): boolean {
    return hasKeychain();
  }

  isLocked(name: string): boolean {
    return this.#locked.has(name);
  }

  async save(name: string, key: string, unprotected: boolean): Promise<void> {
    const source = unprotected ? 'unprotected' : hasKeychain() ? 'keychain' : 'memory';
    const stored =
      source === 'keychain' ? { encrypted: await encrypt(key) } : unprotected ? { unprotected: key } : null;
    await this.#inOrder(async () => {
      // A key that lasts only until quitting must not erase a locked one, which the keyring may open later.
      if (stored || !this.#locked.has(name)) await this.#write(() => ({ [name]: stored }));
      if (stored) this.#locked.delete(name);
      this.#keys.set(name, { key, source });
    });
  }

  remove(name: string): Promise<void> {
    return this.#inOrder(async () => {
      await this.#write(() => ({ [name]: null }));
      this.#locked.delete(name);
      this.#keys.delete(name);
    });
  }

  async update(name: string, key: string): Promise<void> {
    const source = this.#keys.get(name)?.source ?? 'memory';
    try {
      if (source === 'memory') return await this.save(name, key, false);
      // A process that could decrypt the old key can encrypt the new one, whatever `hasKeychain` says of its desktop.
      const stored = source === 'keychain' ? { encrypted: await encrypt(key) } : { unprotected: key };
      await this.#inOrder(async () => {
        await this.#write(() => ({ [name]: stored }));
        this.#keys.set(name, { key, source });
      });
    } catch (error) {
      logSwallowed('saving a renewed sign-in', error);
      console.error(`muster: a renewed sign-in could not be saved, and lasts until you quit. ${messageOf(error)}`);
      this.#keys.set(name, { key, source: 'memory' });
    }
  }

  copy(from: string, to: string): Promise<void> {
    return this.#inOrder(async () => {
      await this.#write((all) => (all[from] ? { [to]: all[from] } : {}));
      const saved = this.#keys.get(from);
      if (saved) this.#keys.set(to, saved);
      if (this.#locked.has(from)) this.#locked.add(to);
    });
  }

  async move(from: string, to: string): Promise<void> {
    await this.copy(from, to);
    await this.remove(from);
  }

  claim(name: string): Promise<Disposable> {
    return waitForLock(join(this.#locks, createHash('sha256').update(name).digest('hex').slice(0, 16)));
  }

  reload(name: string): Promise<void> {
    return this.#inOrder(async () => {
      if (this.#keys.get(name)?.source === 'memory' || this.#locked.has(name)) return;
      const stored = (await this.#read())[name];
      if (stored) await this.#take(name, stored);
      else this.#keys.delete(name);
    });
  }

  async #take(name: string, stored: Stored[string]): Promise<void> {
    const key = 'encrypted' in stored ? await decrypt(stored.encrypted).catch(unreadable) : stored.unprotected;
    if (key) this.#keys.set(name, { key, source: 'encrypted' in stored ? 'keychain' : 'unprotected' });
    else if (key === undefined) this.#locked.add(name);
  }

  async #read(): Promise<Stored> {
    try {
      return fileSchema.parse(JSON.parse(await readFile(this.#path, 'utf8')));
    } catch (error) {
      if (codeOf(error) === 'ENOENT') return {};
      // The parser's own message would quote the file.
      throw new ProblemError(`${this.#path} is damaged. Remove it, and enter your keys again.`, 'models');
    }
  }

  /** Applies changes to the file. A null in the changes removes that name. */
  async #write(changesTo: (all: Stored) => Record<string, Stored[string] | null>): Promise<void> {
    // The window and `muster run` both write the file, and neither may put back what the other has replaced.
    using _lock = await waitForLock(join(this.#locks, 'file'));
    const all = await this.#read();
    const changes = changesTo(all);
    if (Object.entries(changes).every(([name, value]) => !value && !all[name])) return;
    const kept = Object.entries({ ...all, ...changes }).filter(([, value]) => value);
    // electron-store is not used here: on a disk that fills up it would cut the file short, and lose every key.
    writeWhole(this.#path, JSON.stringify(Object.fromEntries(kept)), { mode: 0o600 });
  }
}

function unreadable(error: unknown): undefined {
  logSwallowed('reading a saved key', error);
  console.error(`muster: a saved key cannot be read. ${messageOf(error)}`);
}

/** Electron 41 has only the synchronous calls, which Electron 45 deprecates. */
function hasAsyncCalls(): boolean {
  return typeof safeStorage.encryptStringAsync === 'function';
}

async function encrypt(key: string): Promise<string> {
  try {
    return (hasAsyncCalls() ? await safeStorage.encryptStringAsync(key) : safeStorage.encryptString(key)).toString(
      'base64',
    );
  } catch (error) {
    throw new ProblemError(
      `The system's keychain did not take the key (${messageOf(error)}). Unlock it, or set the key in the environment.`,
      'models',
    );
  }
}

async function decrypt(encrypted: string): Promise<string> {
  const bytes = Buffer.from(encrypted, 'base64');
  return hasAsyncCalls() ? (await safeStorage.decryptStringAsync(bytes)).result : safeStorage.decryptString(bytes);
}
