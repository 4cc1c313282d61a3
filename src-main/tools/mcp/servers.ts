import type { McpServerInfo } from '../../../src-shared/mcp';
import { ProblemError } from '../../../src-shared/problem';
import type { Settings } from '../../../src-shared/settings';
import { hostEnvironment } from '../../terminals/environment';
import type { Tool } from '../tool';
import { type Entry, readEntries, type Reading } from './entries';
import { launchOf } from './launch';
import type { PromptOffer } from './prompts';
import { readSecrets, secretsName } from './secrets';
import { Server } from './server';
import { toolOf } from './tool-of';

const DEFAULT_SECONDS = 60;

interface ServersOptions {
  settings(): Settings;
  savedKey(name: string): string | undefined;
  /** Names the environment variables that hold providers' keys. */
  secretVariables(): string[];
  /** How servers that have an address are reached. */
  fetch: typeof fetch;
}

/** `main` asks before a tool that writes. `subagent` has those only from allowed servers, and `reader` has none. */
type Caller = 'main' | 'subagent' | 'reader';

/** The MCP servers of one process, which all its conversations share. None starts before `start` or `ready`. */
export class McpServers implements AsyncDisposable {
  readonly #options: ServersOptions;
  /** By key. `stamp` is all that a connection depends on. */
  readonly #running = new Map<string, { stamp: string; server: Server }>();
  readonly #ending = new Map<string, Promise<unknown>>();
  readonly #listeners = new Set<() => void>();
  #readings: Reading[] = [];
  #phase: 'idle' | 'started' | 'closed' = 'idle';

  constructor(options: ServersOptions) {
    this.#options = options;
  }

  onChange(listener: () => void): void {
    this.#listeners.add(listener);
  }

  start(): void {
    if (this.#phase !== 'idle') return;
    this.#phase = 'started';
    this.refresh();
  }

  /** Follows the settings and the keychain. A server whose entry is the same is left alone. */
  refresh(): void {
    if (this.#phase !== 'started') return;
    this.#readings = readEntries(this.#options.settings().mcpServers);
    const wanted = new Set<string>();
    for (const { key, name, entry } of this.#readings) {
      if (!entry || entry.disabled) continue;
      wanted.add(key);
      this.#keepRunning(key, name, entry);
    }
    for (const key of this.#running.keys()) if (!wanted.has(key)) this.#end(key);
    this.#changed();
  }

  /** Waits, for a bounded time, for the servers that are still connecting. */
  async ready(signal: AbortSignal): Promise<void> {
    this.start();
    await Promise.all([...this.#running.values()].map(({ server }) => server.ready(signal)));
  }

  async restart(key: string): Promise<void> {
    const server = this.#running.get(key)?.server;
    if (!server) throw new ProblemError('That server is off, or its entry cannot be read.');
    await server.restart();
  }

  list(): McpServerInfo[] {
    return this.#readings.map((reading) => {
      const { key, name, entry } = reading;
      const server = this.#running.get(key)?.server;
      return {
        key,
        name,
        target: entry?.target ?? null,
        secrets: Object.keys(entry?.values ?? {}),
        allowSubagentWrites: entry?.allowSubagentWrites ?? false,
        state: entry ? (server?.state ?? 'disabled') : 'failed',
        problem: reading.entry ? (server?.problem ?? null) : reading.fault,
        tools: (server?.offers ?? []).map(({ name, description, readOnly }) => ({ name, description, readOnly })),
      };
    });
  }

  tools(caller: Caller): Tool[] {
    // Reading the settings is what notices an edit to the file.
    this.#options.settings();
    return this.#readings.flatMap(({ key, entry }) => {
      const server = this.#running.get(key)?.server;
      if (!server) return [];
      const mayWrite = caller === 'main' || (caller === 'subagent' && entry?.allowSubagentWrites);
      return server.offers
        .filter(({ readOnly }) => readOnly || mayWrite)
        .map((offer) => toolOf(server, offer, { asks: caller === 'main' }));
    });
  }

  prompts(): { server: Server; prompt: PromptOffer }[] {
    return [...this.#running.values()].flatMap(({ server }) => server.prompts.map((prompt) => ({ server, prompt })));
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#phase = 'closed';
    for (const key of this.#running.keys()) this.#end(key);
    await Promise.all(this.#ending.values());
  }

  #keepRunning(key: string, name: string, entry: Entry): void {
    const saved = this.#options.savedKey(secretsName(key));
    const stamp = JSON.stringify([{ ...entry, allowSubagentWrites: null }, saved]);
    if (this.#running.get(key)?.stamp === stamp) return;
    this.#end(key);
    const server = new Server({
      name,
      seconds: entry.timeoutSeconds ?? DEFAULT_SECONDS,
      fetch: this.#options.fetch,
      launch: () => launchOf(entry, readSecrets(saved), hostEnvironment(this.#options.secretVariables())),
      after: this.#ending.get(key) ?? Promise.resolve(),
      onChange: () => this.#changed(),
    });
    this.#running.set(key, { stamp, server });
  }

  #end(key: string): void {
    const server = this.#running.get(key)?.server;
    this.#running.delete(key);
    if (server) this.#ending.set(key, server[Symbol.asyncDispose]());
  }

  #changed(): void {
    for (const listener of this.#listeners) listener();
  }
}
