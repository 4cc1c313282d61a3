import { homedir } from 'node:os';
import { isDeepStrictEqual } from 'node:util';
import type { ServerRef } from '../../../src-shared/commands/integrations';
import { ProblemError } from '../../../src-shared/problem';
import type { McpServerInfo } from '../../../src-shared/settings/mcp';
import type { Settings } from '../../../src-shared/settings/settings';
import { hostEnvironment } from '../../terminals/environment';
import { userEnvironment } from '../../terminals/login-environment';
import type { Tool } from '../tool';
import { type Declared, ownServers, projectServers } from './config/declared';
import { type Entry, isChosen } from './config/entries';
import { type Launch, launchOf, needsOfEntry } from './config/launch';
import { type ProjectFile, readProjectFiles } from './config/project-files';
import { readSecrets } from './config/secrets';
import { Server } from './server';
import { infoOf, inputsOf } from './server-info';
import type { ServerVault } from './server-vault';
import { toolOf } from './tool-of';

const DEFAULT_SECONDS = 60;
/** Only the latest few projects keep their servers running, because each chat with no folder is a project too. */
const AWAKE_PROJECTS = 4;

interface ServersOptions {
  settings(): Settings;
  vault: ServerVault;
  /** Names the environment variables that hold providers' keys. */
  secretVariables(): string[];
  /** Servers that have an address are reached through this function. */
  fetch: typeof fetch;
}

/** `main` asks before a tool that writes. A `subagent` gets such tools only from allowed servers, a `reader` never. */
type Caller = 'main' | 'subagent' | 'reader';

/** A server as one project sees it. `serverId` names its process, which is per project if it needs the folder. */
interface Member {
  declared: Declared;
  serverId: string;
  project: string | null;
}

/**
 * The MCP servers of one process: the user's own, which all conversations share, and those of each opened project. No
 * server starts before `start` or `ready` is called. A null project stands for the user's own servers alone.
 */
export class McpServers implements AsyncDisposable {
  readonly vault: ServerVault;
  /** The address of each sign-in that is waiting for the browser, by the keychain's name for its tokens. */
  readonly signInPages = new Map<string, string>();
  /** The running servers, by `serverId`. `stamp` holds everything that a connection depends on. */
  readonly #running = new Map<string, { stamp: string; server: Server }>();
  readonly #ending = new Map<string, Promise<unknown>>();
  readonly #listeners = new Set<() => void>();
  /** The files of each opened project, with the project that was opened last at the end. */
  readonly #files = new Map<string, ProjectFile[]>();
  #members = new Map<string | null, Member[]>();
  #phase: 'idle' | 'started' | 'closed' = 'idle';

  constructor(private readonly options: ServersOptions) {
    this.vault = options.vault;
  }

  onChange(listener: () => void): void {
    this.#listeners.add(listener);
  }

  start(): void {
    if (this.#phase !== 'idle') return;
    this.#phase = 'started';
    this.refresh();
  }

  /** Reads a project's files as they are now, and starts those of its servers that may run. */
  open(project: string): void {
    const files = readProjectFiles(project);
    const isSame = this.#awake().includes(project) && isDeepStrictEqual(files, this.#files.get(project));
    this.#files.delete(project);
    this.#files.set(project, files);
    if (!isSame) this.refresh();
  }

  /** Starts and ends servers to match the settings and the keychain. A server whose entry is the same is left alone. */
  refresh(): void {
    if (this.#phase !== 'started') return;
    const settings = this.options.settings();
    const own = ownServers(settings);
    const perProject = new Set(own.filter((declared) => this.#needsFolder(declared)));
    const membersOf = (project: string | null, ofFiles: Declared[]): Member[] =>
      [...own, ...ofFiles].map((declared) => {
        const whose = declared.folder !== null || perProject.has(declared) ? project : null;
        return { declared, project: whose, serverId: JSON.stringify([declared.vault.values, whose]) };
      });
    this.#members = new Map([[null, membersOf(null, [])]]);
    for (const [project, files] of this.#files)
      this.#members.set(project, membersOf(project, projectServers(settings, project, files, own)));

    const wanted = new Set<string>();
    for (const member of [...this.#members.values()].flat()) {
      const { declared, serverId, project } = member;
      if (wanted.has(serverId) || !declared.entry || declared.held || (project === null && perProject.has(declared)))
        continue;
      if (inputsOf(declared, this.vault).some(({ entered }) => !entered)) continue;
      wanted.add(serverId);
      this.#keepRunning(member, declared.entry);
    }
    for (const serverId of this.#running.keys()) if (!wanted.has(serverId)) this.#end(serverId);
    this.#changed();
  }

  /** Waits, for a bounded time, for the servers that are still connecting. */
  async ready(signal: AbortSignal, project: string | null = null): Promise<void> {
    if (project !== null) this.open(project);
    this.start();
    await Promise.all(this.running(project).map(({ server }) => server.ready(signal)));
  }

  /** Finds a server, or throws. The returned `launch` throws when the entry cannot be filled in. */
  find({ key, project = null, ofProject = false }: ServerRef): {
    declared: Declared;
    server: Server | undefined;
    launch(): Launch;
  } {
    const member = this.#membersOf(project).find(
      ({ declared }) => declared.key === key && (declared.folder !== null) === ofProject,
    );
    const entry = member?.declared.entry;
    if (!member || !entry) throw new ProblemError('That server is gone, or its entry cannot be read.');
    const server = this.#running.get(member.serverId)?.server;
    return { declared: member.declared, server, launch: () => this.#launch(member, entry) };
  }

  async restart(ref: ServerRef): Promise<void> {
    const { server } = this.find(ref);
    if (!server) throw new ProblemError('That server is off.');
    await server.restart();
  }

  /** Starts a server anew for every project, and forgets all that it had listed, as after a change of account. */
  replace({ vault }: Declared): void {
    for (const { declared, serverId } of [...this.#members.values()].flat())
      if (declared.vault.values === vault.values) this.#end(serverId);
    this.refresh();
  }

  list(project: string | null = null): McpServerInfo[] {
    return this.#membersOf(project).map(({ declared, serverId }) =>
      infoOf(
        declared,
        this.#running.get(serverId)?.server,
        this.vault,
        this.signInPages.get(declared.vault.signIn) ?? null,
      ),
    );
  }

  running(project: string | null): { name: string; entry: Entry; server: Server; digest: string | undefined }[] {
    return this.#membersOf(project).flatMap(({ declared: { name, entry, proposal }, serverId }) => {
      const server = this.#running.get(serverId)?.server;
      return server && entry ? [{ name, entry, server, digest: proposal?.digest }] : [];
    });
  }

  tools(caller: Caller, project: string | null = null): Tool[] {
    return this.running(project).flatMap(({ entry, server, digest }) => {
      const mayWrite = caller === 'main' || (caller === 'subagent' && entry.allowSubagentWrites);
      return server.offers
        .filter(({ name, readOnly }) => (readOnly || mayWrite) && isChosen(entry, name))
        .map((offer) => toolOf(server, offer, { asks: caller === 'main', digest }));
    });
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#phase = 'closed';
    for (const serverId of this.#running.keys()) this.#end(serverId);
    await Promise.all(this.#ending.values());
  }

  #membersOf(project: string | null): Member[] {
    return this.#members.get(project) ?? this.#members.get(null) ?? [];
  }

  #awake(): string[] {
    return [...this.#files.keys()].slice(-AWAKE_PROJECTS);
  }

  #needsFolder({ entry, vault }: Declared): boolean {
    return entry !== null && needsOfEntry(entry, readSecrets(this.vault.get(vault.values)?.key)).folder;
  }

  #launch({ declared, project }: Member, entry: Entry): Launch {
    return launchOf(entry, {
      saved: readSecrets(this.vault.get(declared.vault.values)?.key),
      inputs: readSecrets(this.vault.get(declared.vault.inputs)?.key),
      host: hostEnvironment(this.options.secretVariables(), userEnvironment()),
      folder: declared.folder ?? project ?? homedir(),
      ofProject: declared.folder !== null,
    });
  }

  #keepRunning(member: Member, entry: Entry): void {
    const { declared, serverId, project } = member;
    const secrets = [declared.vault.values, declared.vault.inputs].map((name) => this.vault.get(name)?.key);
    const choices = { allowSubagentWrites: null, tools: null, excludeTools: null };
    const stamp = JSON.stringify([{ ...entry, ...choices }, declared.folder, secrets]);
    const isAwake = project === null || this.#awake().includes(project);
    const running = this.#running.get(serverId);
    if (running?.stamp === stamp) return isAwake ? undefined : void running.server.rest();
    this.#end(serverId);
    if (!isAwake) return;
    const server = new Server({
      name: declared.name,
      account: { vault: this.vault, name: declared.vault.signIn },
      seconds: entry.timeoutSeconds ?? DEFAULT_SECONDS,
      fetch: this.options.fetch,
      launch: () => this.#launch(member, entry),
      after: this.#ending.get(serverId) ?? Promise.resolve(),
      onChange: () => this.#changed(),
    });
    this.#running.set(serverId, { stamp, server });
  }

  #end(serverId: string): void {
    const server = this.#running.get(serverId)?.server;
    this.#running.delete(serverId);
    if (server) this.#ending.set(serverId, server[Symbol.asyncDispose]());
  }

  #changed(): void {
    for (const listener of this.#listeners) listener();
  }
}
