import { createHash, randomUUID } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { safeStorage } from 'electron';
import pLimit from 'p-limit';
import { z } from 'zod';
import { codeOf, messageOf, ProblemError } from '../../src-shared/problem';
import { logSwallowed } from '../common/diagnostics';
import { type Platform, THIS_PLATFORM } from '../common/platform';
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

const WORKS = "The system's keychain encrypted a text and opened it again.";
const NO_KEYRING =
  'This session has no keyring. A key comes from the environment, lasts until you quit, or is stored unprotected if you choose.';

/** Chromium asks for the keychain's secret once in a process, so every cure ends with a restart. */
function cureFor(platform: Platform): string {
  if (platform === 'darwin') return 'Restart Muster, and allow it to use "Muster Safe Storage" when macOS asks';
  if (platform === 'win32') return 'Start Muster as the Windows user who saved the keys';
  return "Unlock the keyring, and restart Muster in your desktop's session";
}

/** On Linux this goes by the kind of desktop alone. Whether its keyring answers shows only in what is encrypted. */
export function hasKeychain(platform = THIS_PLATFORM): boolean {
  return platform !== 'linux' || !['basic_text', 'unknown'].includes(safeStorage.getSelectedStorageBackend());
}

/** Keeps keys in `keys.json`, encrypted by the system's keychain. A key goes to its service, never to the window. */
export class Keychain implements SavedKeys, ServerVault {
  readonly #path: string;
  readonly #locks: string;
  readonly #platform: Platform;
  readonly #keys = new Map<string, Saved>();
  readonly #locked = new Set<string>();
  readonly #inOrder = pLimit(1);

  private constructor(home: string, platform: Platform) {
    this.#platform = platform;
    this.#path = join(home, 'keys.json');
    this.#locks = join(home, 'key-locks');
  }

  /** A key that cannot be read now, as with a locked keyring, counts as missing and stays in the file. */
  static async open(home: string, platform = THIS_PLATFORM): Promise<Keychain> {
    const keychain = new Keychain(home, platform);
    for (const [name, stored] of Object.entries((await keychain.#read().catch(unreadable)) ?? {}))
      await keychain.#take(name, stored);
    if (keychain.#locked.size > 0) console.error(`muster: ${keychain.#aboutLocked()}`);
    return keychain;
  }

  get(name: string): Saved | null {
    return this.#keys.get(name) ?? null;
  }

  canProtect(): boolean {
    return hasKeychain(this.#platform);
  }

  isLocked(name: string): boolean {
    return this.#locked.has(name);
  }

  /** Proves that the keychain works, by encrypting a text and opening it again. It writes nothing. */
  async check(): Promise<{ ok: boolean; detail: string }> {
    try {
      await this.#read();
      if (this.#locked.size > 0) return { ok: false, detail: this.#aboutLocked() };
      if (!this.canProtect()) return { ok: true, detail: NO_KEYRING };
      const text = randomUUID();
      if ((await decrypt(await encrypt(text, this.#platform))) === text) return { ok: true, detail: WORKS };
      return { ok: false, detail: `The system's keychain gave back another text. ${cureFor(this.#platform)}.` };
    } catch (error) {
      return { ok: false, detail: messageOf(error) };
    }
  }

  async save(name: string, key: string, unprotected: boolean): Promise<void> {
    const source = unprotected ? 'unprotected' : this.canProtect() ? 'keychain' : 'memory';
    const stored = source === 'memory' ? null : await this.#pack(key, source);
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
      const stored = await this.#pack(key, source);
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

  async #pack(key: string, source: 'keychain' | 'unprotected'): Promise<Stored[string]> {
    return source === 'keychain' ? { encrypted: await encrypt(key, this.#platform) } : { unprotected: key };
  }

  async #take(name: string, stored: Stored[string]): Promise<void> {
    try {
      const key = 'encrypted' in stored ? await decrypt(stored.encrypted) : stored.unprotected;
      const isProtected = 'encrypted' in stored && !isWeak(stored.encrypted, this.#platform);
      if (key) this.#keys.set(name, { key, source: isProtected ? 'keychain' : 'unprotected' });
    } catch (error) {
      logSwallowed('reading a saved key', error);
      this.#locked.add(name);
    }
  }

  #aboutLocked(): string {
    const keys = this.#locked.size === 1 ? 'A saved key' : `${this.#locked.size} saved keys`;
    return `${keys} cannot be read, because the system's keychain is locked or out of reach. Nothing is lost. ${cureFor(this.#platform)}.`;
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

/**
 * When no keyring answers on Linux, Electron 45 encrypts with a password that everyone knows, and only the tag `v10`
 * shows it. On macOS and Windows the same tag stands for the system's own protection.
 */
function isWeak(encrypted: string, platform: Platform): boolean {
  return platform === 'linux' && Buffer.from(encrypted, 'base64').toString('latin1', 0, 3) === 'v10';
}

async function encrypt(key: string, platform: Platform): Promise<string> {
  try {
    const bytes = hasAsyncCalls() ? await safeStorage.encryptStringAsync(key) : safeStorage.encryptString(key);
    const encrypted = bytes.toString('base64');
    if (!isWeak(encrypted, platform)) return encrypted;
  } catch (error) {
    logSwallowed('encrypting a key', error);
  }
  throw new ProblemError(
    `The system's keychain is locked or out of reach, so it cannot take a key. ${cureFor(platform)}, or set the key in the environment.`,
    'models',
  );
}

async function decrypt(encrypted: string): Promise<string> {
  const bytes = Buffer.from(encrypted, 'base64');
  return hasAsyncCalls() ? (await safeStorage.decryptStringAsync(bytes)).result : safeStorage.decryptString(bytes);
}
