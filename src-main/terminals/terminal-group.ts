import { existsSync, opendirSync, readdirSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { ProblemError } from '../../src-shared/problem';
import type { Platform } from '../common/platform';
import type { Environment } from './environment';
import type { Launcher, LaunchRequest, ShellContext } from './launcher';
import type { CommandQueue } from './load/command-queue';
import { makeFolderWithin, existingPath } from './paths';
import { reservePort } from './ports';
import { removeFolder, type TerminalFolder } from './private-folders';
import { seenAt } from './sandboxes/project-mounts';
import driver from './shells/driver.sh?raw';
import type { OverlayView, TerminalSpec } from './terminal';
import { environmentFor } from './worktree-environment';

export interface TerminalHost {
  musterHome: string;
  platform: Platform;
  queue: CommandQueue;
  /** Must acquire nothing that needs disposing of, because a stopped command does not wait for the result. */
  launcher(): Promise<Launcher>;
  newFolder(): Promise<TerminalFolder>;
  environment(): Environment;
  /** Hands the folder back to the host, which removes it. */
  discard(folder: TerminalFolder): void;
  /** The open terminals, which the host ends when it closes. */
  terminals: Set<AsyncDisposable>;
}

interface Shared {
  folder: TerminalFolder;
  port: Awaited<ReturnType<typeof reservePort>>;
}

/** What the terminals of one run share: a launcher, a folder and a port. These end when the last terminal has left. */
export class TerminalGroup {
  readonly host: TerminalHost;
  #spec: TerminalSpec;
  #launcher: Launcher | undefined;
  #shared: Promise<Shared> | undefined;
  #members = 0;
  #shells = 0;

  constructor(spec: TerminalSpec, host: TerminalHost) {
    this.#spec = spec;
    this.host = host;
  }

  /** The user's folder that the terminals work in, or work in a copy of. */
  get project(): string {
    return this.#spec.original ?? this.#spec.root;
  }

  /** Keeps the group open until the result is disposed of. */
  join(): AsyncDisposable {
    this.#members++;
    const membership = new AsyncDisposableStack();
    membership.defer(async () => {
      if (--this.#members === 0) await this.#close();
    });
    return membership;
  }

  async launcher(): Promise<Launcher> {
    const made = this.#launcher ?? (await this.host.launcher());
    return (this.#launcher ??= made);
  }

  /** Returns the current spec, with the links in its folders resolved. */
  spec(cwd = this.#spec.cwd): TerminalSpec {
    const { root, original, borrowed, layers } = this.#spec;
    const real = existingPath(root);
    if (!real) throw new ProblemError(`The folder ${root} is gone. Restore it, or open its new place.`, 'folder');
    return {
      ...this.#spec,
      root: real,
      original: original && (existingPath(original) ?? original),
      // A command may have removed the folder that the first shell started in. Only a mounted overlay can tell.
      cwd: layers ? join(real, relative(root, cwd)) : (existingPath(cwd) ?? real),
      borrowed: borrowed.map((each) => ({ ...each, target: each.target.replace(root, () => real) })),
    };
  }

  async context(cwd?: string): Promise<ShellContext> {
    // A failure, such as a full disk, is not cached, so the next command tries again.
    this.#shared ??= this.#share().catch((error: unknown) => {
      this.#shared = undefined;
      throw error;
    });
    const { folder, port } = await this.#shared;
    // A command may have moved the folder that held a mount, and a new shell must not bring that folder back.
    if (this.#shells > 0)
      this.#spec = { ...this.#spec, borrowed: this.#spec.borrowed.filter(({ target }) => existsSync(target)) };
    const spec = this.spec(cwd);
    const launcher = await this.launcher();
    const { host } = this;
    let environment: Environment | undefined;
    return {
      platform: host.platform,
      spec,
      folder,
      port: port ? { PORT: String(port.port) } : {},
      // Copying the variables is slow, and a file tool that only asks where an overlay is does not need them.
      get environment() {
        return (environment ??= environmentFor(host.environment(), spec, launcher, host.platform));
      },
    };
  }

  /** Names the files for another shell. */
  newFiles({ control, writable }: TerminalFolder): LaunchRequest['files'] {
    const number = ++this.#shells;
    return { command: join(control, `command-${number}`), state: join(writable, `state-${number}`) };
  }

  async startFolder(cwd?: string): Promise<string> {
    const { mountsBorrowed, pathInside } = await this.launcher();
    const spec = this.spec(cwd);
    const path = seenAt(spec, mountsBorrowed, spec.cwd);
    return pathInside?.(path) ?? path;
  }

  async view(target: string): Promise<OverlayView | null> {
    await using _membership = this.join();
    const launcher = await this.launcher();
    const { root, layers, borrowed } = this.#spec;
    const isRoot = layers !== undefined && target === root;
    if (!launcher.view || !(isRoot || borrowed.some((each) => each.target === target))) return null;
    const context = await this.context();
    return await launcher.view(context, isRoot ? context.spec.root : target);
  }

  /**
   * Puts a plain folder in place of each borrowed mount that a command has emptied. A shell cannot delete a mount, so
   * `mvn clean` and `rm -rf target` fail at their last step. Deleting it from outside unmounts it in every shell.
   */
  async removeEmptied(): Promise<string[]> {
    const removed = [];
    for (const borrowed of this.#spec.borrowed) {
      const { source, target } = borrowed;
      const view = await this.view(target);
      if (!view || !isEmpty(view.path) || isEmpty(source)) continue;
      if (!makeFolderWithin(this.#spec.root, target)) continue;
      this.#spec = { ...this.#spec, borrowed: this.#spec.borrowed.filter((other) => other !== borrowed) };
      const way = relative(this.#spec.root, target);
      for (const name of readdirSync(target)) await removeFolder(join(target, name));
      const root = (await this.view(this.#spec.root))?.path ?? this.#spec.root;
      await removeFolder(join(root, way));
      makeFolderWithin(root, join(root, way));
      removed.push(way);
    }
    return removed;
  }

  async #share(): Promise<Shared> {
    const folder = await this.host.newFolder();
    writeFileSync(folder.driver, driver);
    return { folder, port: this.#spec.original === null ? null : await reservePort() };
  }

  /** Releases what the terminals shared. A terminal that joins later starts afresh. */
  async #close(): Promise<void> {
    const [launcher, sharing] = [this.#launcher, this.#shared];
    this.#launcher = this.#shared = undefined;
    await launcher?.[Symbol.asyncDispose]?.();
    const shared = await sharing?.catch(() => undefined);
    shared?.port?.[Symbol.dispose]();
    if (shared) this.host.discard(shared.folder);
  }
}

/** A folder that cannot be opened counts as empty, because the user may delete theirs at any time. */
function isEmpty(path: string): boolean {
  try {
    using folder = opendirSync(path);
    return folder.readSync() === null;
  } catch {
    return true;
  }
}
