import { hash } from 'node:crypto';
import { linkSync, lstatSync, mkdirSync, readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { messageOf } from '../../../src-shared/problem';
import { listSome } from '../../../src-shared/text';
import type { ShellContext } from '../launcher';
import { findSystemProgram, isWithin, makeFolderWithin } from '../paths';
import { runProgram } from '../program';
import type { Borrowed } from '../terminal';
import { coveredFolders, toolchainCaches } from './covered-folders';
import { Keeper, type Overlay } from './keeper';
import { connectNetwork, unreachedPorts, type Connection } from './pasta';
import { mountable, type Mount, upperOf } from './project-mounts';

/** What this machine lets a run have in addition to its sandbox. */
export interface NamespaceSupport {
  bwrap: string;
  /** Where the writes to an overlay can be kept. It is null if an ordinary user cannot mount overlays. */
  overlays: 'disk' | 'memory' | null;
  /** Whether git and ripgrep can work inside a keeper's namespaces, which takes util-linux 2.36 or later. */
  canVisit: boolean;
  /** The path of pasta. It is null when a run cannot have a network of its own that reaches outside. */
  pasta: string | null;
}

type Connect = (options: { needsIpv6: boolean }) => Promise<Connection | null>;

/** Toolchains write to folders with these names as a matter of course, and to those that start with a dot. */
const CACHE_NAME = /^(\.(?!git$).*|go|__pycache__|node_modules|target|build)$/;

/** The overlays and the network that all the shells of one run share. */
export class RunNamespaces implements AsyncDisposable {
  readonly keeper: Keeper;
  /** Whether the shells use the keeper's network, and not this machine's. */
  ownNetwork: boolean;
  readonly #connect: Connect;
  #connection: Connection | null = null;
  /** The user's ports for which the network has been reconnected already. */
  readonly #tried = new Set<number>();
  readonly #covered: readonly Overlay[];
  readonly #untold: string[] = [];
  readonly #told = new Set<string>();

  static async start(support: NamespaceSupport, context: ShellContext, musterHome: string): Promise<RunNamespaces> {
    const { spec, folder, environment } = context;
    const inMemory = support.overlays === 'memory';
    const covered = (support.overlays ? coveredFolders(spec, musterHome, environment) : []).map((lower) => {
      const upper = join(folder.path, 'upper', hash('sha256', lower).slice(0, 16));
      mkdirSync(upper, { recursive: true, mode: 0o700 });
      return { lower, upper, inMemory };
    });
    const overlays: Overlay[] = [...covered];
    // A borrowed folder's writes go to its place in the worktree, where a capture finds them.
    for (const each of support.overlays ? mountable(spec) : [])
      if (await withhold(each)) overlays.push({ lower: each.source, upper: upperOf(each), inMemory });
    // The worktree comes last, because the kernel objects to an upper folder inside one that is in use.
    const [lower, ...beneath] = spec.layers ?? [];
    if (lower) overlays.push({ lower, beneath, upper: spec.root, inMemory: false });

    // The main agent's servers are for the user to open, so it stays on this machine's network.
    const pasta = spec.network && spec.original !== null && !spec.sharesPorts ? support.pasta : null;
    const ownNetwork = pasta !== null || !spec.network;
    const keeper = await Keeper.start({ bwrap: support.bwrap, folder: folder.path, overlays, ownNetwork });
    const connect: Connect = async (options) =>
      pasta ? connectNetwork(pasta, keeper.pid, folder.path, options) : null;
    return new RunNamespaces(keeper, covered, ownNetwork, connect);
  }

  private constructor(keeper: Keeper, covered: readonly Overlay[], ownNetwork: boolean, connect: Connect) {
    this.keeper = keeper;
    this.ownNetwork = ownNetwork;
    this.#covered = covered;
    this.#connect = connect;
  }

  get isAlive(): boolean {
    return this.keeper.isAlive;
  }

  /** Connects the run's own network to this machine's, unless it is connected already or is meant to be offline. */
  async connect(): Promise<void> {
    if (this.ownNetwork && !this.#connection?.isAlive) await this.#reconnect({ needsIpv6: false });
  }

  /**
   * Connects the user's servers that the run cannot reach, and returns their ports. Debian 12's pasta looks for servers
   * only as it starts, so pasta is restarted, which drops the run's open connections.
   */
  async reachNewPorts(): Promise<number[]> {
    const unreached = this.#connection ? await unreachedPorts(this.keeper.pid) : [];
    const ports = unreached.filter((port) => !this.#tried.has(port));
    if (ports.length === 0) return [];
    for (const port of ports) this.#tried.add(port);
    await this.#reconnect({ needsIpv6: true });
    const still = this.ownNetwork ? await unreachedPorts(this.keeper.pid) : [];
    return ports.filter((port) => !still.includes(port));
  }

  /**
   * Returns the mounts that put the overlays over the user's folders. The main agent's overlays take writes only in
   * caches, because it deletes from the real project, and a file that it moved to a private folder would be lost.
   */
  covered({ spec, environment }: ShellContext): Mount[] {
    const caches = spec.original === null ? toolchainCaches(environment) : null;
    return this.#covered.flatMap(({ lower, upper }): Mount[] => {
      const mountPoint = this.keeper.mountPointOf(upper);
      if (!mountPoint) return [];
      if (!caches || caches.some((cache) => isWithin(cache, lower)))
        return [{ access: 'write', source: mountPoint, target: lower }];
      const inside = caches
        .filter((cache) => isWithin(lower, cache) && !isWithin(spec.root, cache))
        .map((target): Mount => ({ access: 'write', source: join(mountPoint, relative(lower, target)), target }))
        .filter(({ source }) => makeFolderWithin(this.keeper.reach(mountPoint), this.keeper.reach(source)));
      return [{ access: 'read', source: mountPoint, target: lower }, ...inside];
    });
  }

  /** Makes a folder in the overlay that covers it. The overlay may be read-only, and miss one that is new beneath it. */
  makeMountPoint(path: string): void {
    const overlay = this.#covered.find(({ lower }) => isWithin(lower, path));
    const mountPoint = overlay && this.keeper.mountPointOf(overlay.upper);
    if (!mountPoint) return;
    const top = this.keeper.reach(mountPoint);
    makeFolderWithin(top, join(top, relative(overlay.lower, path)));
  }

  /** A write outside the project seems to work, so the model is told, once for each folder, that it will not last. */
  news(): string[] {
    const written = this.#covered.flatMap(({ lower, upper }) => writtenIn(upper, lower));
    const fresh = written.filter((path) => !this.#told.has(dirname(path)));
    for (const path of fresh) this.#told.add(dirname(path));
    const notes = this.#untold.splice(0);
    if (fresh.length === 0) return notes;
    return [
      ...notes,
      `You changed ${listSome(fresh, 5)}, outside the project. The sandbox keeps that private: the user does not get it, and it ends with this terminal. The user can allow real writes there in Settings → Project → Sandbox.`,
    ];
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await Promise.all([this.#connection?.[Symbol.asyncDispose](), this.keeper[Symbol.asyncDispose]()]);
  }

  async #reconnect(options: Parameters<Connect>[0]): Promise<void> {
    const old = this.#connection;
    this.#connection = null;
    await old?.[Symbol.asyncDispose]();
    try {
      this.#connection = await this.#connect(options);
    } catch (error) {
      this.ownNetwork = false;
      this.#untold.push(
        `This terminal could not get a network of its own (pasta: ${messageOf(error)}). It shares ports with other runs and the user, so serve only on $PORT.`,
      );
    }
  }
}

/** Hides the withheld paths, each by a device 0:0, which an overlay reads as "deleted". Returns false on failure. */
export async function withhold(borrowed: Borrowed): Promise<boolean> {
  const { withheld = [] } = borrowed;
  const target = upperOf(borrowed);
  let first: string | undefined;
  for (const path of withheld.map((name) => join(target, name))) {
    if (!makeFolderWithin(target, dirname(path))) return false;
    if (lstatSync(path, { throwIfNoEntry: false })) continue;
    // Node cannot make a device but can link to one, so only the first path needs a `mknod` process.
    if (first) linkSync(first, path);
    else if ((await runProgram({ file: findSystemProgram('mknod') ?? 'mknod', args: [path, 'c', '0', '0'] })).ok)
      first = path;
    else return false;
  }
  return true;
}

/** Returns the files that were written or deleted outside caches, by their paths in the user's folder. */
function writtenIn(upper: string, lower: string): string[] {
  try {
    return readdirSync(upper, { withFileTypes: true }).flatMap((entry) => {
      const path = join(lower, entry.name);
      if (entry.isDirectory()) return CACHE_NAME.test(entry.name) ? [] : writtenIn(join(upper, entry.name), path);
      // Programs keep their histories in hidden files of the user's home, so only settings files there are reported.
      return lower === homedir() && entry.name.startsWith('.') && !/rc$|config$|profile$/.test(entry.name)
        ? []
        : [path];
    });
  } catch {
    // A command has just removed the folder, or locked it.
    return [];
  }
}
