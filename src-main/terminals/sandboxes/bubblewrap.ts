import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, join, relative } from 'node:path';
import pLimit from 'p-limit';
import { messageOf, ProblemError } from '../../../src-shared/problem';
import { confinedEnvironment, UNATTENDED } from '../environment';
import {
  driverArguments,
  packedVariables,
  signalProcess,
  type Launch,
  type Launcher,
  type LaunchRequest,
  type ShellContext,
} from '../launcher';
import { prepareState } from '../outside/state';
import { stateMounts } from '../outside/state-mounts';
import { isFolder, isWithin, existingPath } from '../paths';
import { runProgram } from '../program';
import { posixShell } from '../shells/choice';
import { MARK_VARIABLE, markedProcesses, sweep, sweepOnDeath } from '../shells/process-marks';
import type { OverlayView, TerminalSpec } from '../terminal';
import { toolchainSettings } from '../toolchains';
import { sandboxFileSystem } from './bubblewrap-mounts';
import { lastingCaches } from './caches';
import { gitGuardsVersion, mountable, projectMounts, seenAt, type Mount, upperOf } from './project-mounts';
import { RunNamespaces, type NamespaceSupport } from './run-namespaces';
import { withStandIns } from './stand-ins';
import { despiteVanishingMounts } from './vanishing-mounts';

/** The shell is process 1, so the kernel kills all other processes when it dies. Only then does bubblewrap exit. */
const CONFINE = ['--unshare-pid', '--as-pid-1', '--die-with-parent', '--unshare-ipc', '--cap-drop', 'ALL'];
const BARE = [...CONFINE, '--ro-bind', '/', '/', '--dev', '/dev', '--proc', '/proc'];

/** Tries bubblewrap, behind the command `prefix` if given. Returns null if it works, or else its error message. */
export function probeBubblewrap(bwrap: string, prefix: readonly string[] = []): Promise<string | null> {
  const [file, ...args] = [...prefix, bwrap, ...(prefix.length ? asUser() : []), ...BARE, '/bin/sh', '-c', ':'];
  return despiteVanishingMounts(async () => {
    const { ok, text } = await runProgram({ file, args });
    if (!ok) throw new Error(text);
    return null;
  }).catch(messageOf);
}

/** The user is root in the keeper's namespaces, so a shell gets a user namespace that gives back the user's ids. */
function asUser(): string[] {
  return ['--unshare-user', '--uid', String(process.getuid?.()), '--gid', String(process.getgid?.())];
}

/** Confines the shells of one run. Without `support`, the shells share no namespaces and have no overlays. */
export class BubblewrapLauncher implements Launcher {
  readonly confined = true;
  readonly mountsBorrowed: boolean;
  readonly #bwrap: string;
  readonly #support: NamespaceSupport | null;
  readonly #musterHome: string;
  /** A run's shells start and end at their own times, and only one at a time may change its namespaces. */
  readonly #oneAtATime = pLimit(1);
  #namespaces: RunNamespaces | null = null;

  constructor(bwrap: string, support: NamespaceSupport | null, musterHome: string) {
    this.#bwrap = bwrap;
    this.#support = support;
    this.#musterHome = musterHome;
    this.mountsBorrowed = Boolean(support?.overlays);
  }

  async launch(request: LaunchRequest): Promise<Launch> {
    const { spec, folder, environment, program } = request;
    const namespaces = await this.#join(request);
    const ownNetwork = namespaces?.ownNetwork ?? false;
    const worktree = this.#worktree(spec);
    const covered = namespaces?.covered(request) ?? [];
    const home = existingPath(homedir()) ?? homedir();
    const hasCaches = covered.some(({ target }) => isWithin(target, home) || isWithin(home, target));
    const caches = hasCaches || isWithin(spec.root, home) ? null : lastingCaches(this.#musterHome, request);
    using held = new DisposableStack();
    const prepared = held.use(program?.state && prepareState(program.state, request, this.#musterHome));
    for (const { path } of prepared?.folders ?? []) namespaces?.makeMountPoint(path);
    const state = held.use(prepared && (await stateMounts(prepared, folder, this.#support?.overlays === 'disk')));
    // An agent loads code from its cache, which must not be the one that the project's runs share.
    const ownCache = caches && prepared?.cache;
    const project = [...projectMounts(spec, this.mountsBorrowed, worktree.source), ...this.#borrowedMounts(spec)];
    const files = sandboxFileSystem(request, this.#musterHome, {
      covered,
      project: program?.readOnly ? project.map((mount) => ({ ...mount, access: 'read' })) : project,
      state: state?.mounts ?? [],
      caches: caches ? [caches.folder, ...(ownCache ? [ownCache] : [])] : [],
      isRelayed: ownNetwork && spec.network,
    });
    const guards = gitGuardsVersion(spec);
    const info = join(folder.path, `sandbox-${request.mark}.json`);
    const start = namespaces
      ? [...namespaces.keeper.enterCommand({ network: ownNetwork }), ...(state?.prefix ?? []), this.#bwrap, ...asUser()]
      : [this.#bwrap, ...(spec.network ? [] : ['--unshare-net'])];
    // The stand-ins make a namespace of their own. Anyone may, but root needs this to keep its id there.
    const confine = [...CONFINE, ...(spec.layers && process.getuid?.() === 0 ? ['--cap-add', 'CAP_SETFCAP'] : [])];
    const starting = { ...request, spec: { ...spec, cwd: worktree.cwd } };
    // A link is followed only if it is out of sight, since the shims of Volta and mise go by the name that they are run by.
    if (program?.whenMissing && isAbsolute(program.file) && !files.shows(program.file))
      starting.program = { ...program, file: existingPath(program.file) ?? program.file };
    const shell = [posixShell(), ...driverArguments(starting, (path) => this.#seen(spec, path))];
    // --die-with-parent works only once bubblewrap has started. If killed sooner, it leaves its child waiting for ever.
    const watched = sweepOnDeath();
    return {
      // node-pty passes on no descriptor but the terminal's, so a shell opens the one for bubblewrap's report.
      file: '/bin/sh',
      args: ['-c', 'exec "$@" 3>"$0"', info, ...start, ...confine, '--info-fd', '3', ...files.args, ...shell],
      env: {
        ...confinedEnvironment(environment, spec.allowed),
        ...toolchainSettings(environment),
        ...caches?.variables,
        ...(ownCache && { XDG_CACHE_HOME: ownCache }),
        ...(spec.network && !ownNetwork ? request.port : {}),
        ...UNATTENDED,
        ...packedVariables(request, prepared?.variables),
        [MARK_VARIABLE]: request.mark,
        PATH: files.path,
        ...(spec.layers && withStandIns(files.path, folder, this.#bwrap, environment)),
        TMPDIR: '/tmp',
      },
      held: held.move(),
      limits: state?.limits ?? [],
      processes: () => markedProcesses(request.mark),
      pause: (signal) => sweep(request.mark, signal),
      async kill(pid) {
        const first = firstProcess(info);
        signalProcess(pid && (first ?? pid), 'SIGKILL');
        if (!first) await sweep(request.mark);
        watched[Symbol.dispose]();
      },
      outdated() {
        if (namespaces && (!namespaces.isAlive || namespaces.ownNetwork !== ownNetwork))
          return "The sandbox's network or mounts had ended";
        return gitGuardsVersion(spec) === guards ? null : "The project's git settings had changed";
      },
    };
  }

  async view(context: ShellContext, target: string): Promise<OverlayView | null> {
    const keeper = (await this.#join(context))?.keeper;
    const mountPoint = keeper?.mountPointOf(target);
    if (!keeper || !mountPoint) return null;
    const view = { path: keeper.reach(mountPoint), takesWrites: this.#support?.overlays === 'disk' };
    return target === context.spec.root
      ? { ...view, inside: { command: keeper.visitCommand, path: mountPoint } }
      : view;
  }

  async prepare(context: ShellContext, { needsNetwork }: { needsNetwork: boolean }): Promise<void> {
    const namespaces = await this.#join(context);
    // The main agent's shell lasts for hours, while the user installs packages and edits sibling folders.
    if (context.spec.original === null) await namespaces?.keeper.refresh();
    if (needsNetwork) await this.#oneAtATime(async () => namespaces?.connect());
  }

  reachNewPorts(): Promise<number[]> {
    return this.#oneAtATime(async () => (await this.#namespaces?.reachNewPorts()) ?? []);
  }

  news(): string[] {
    return this.#namespaces?.news() ?? [];
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#oneAtATime(() => this.#namespaces?.[Symbol.asyncDispose]());
  }

  #seen(spec: TerminalSpec, path: string): string {
    return isWithin(spec.root, path) ? seenAt(spec, this.mountsBorrowed, path) : path;
  }

  /** Returns where the worktree's files are in the keeper's namespace, and the folder that a shell can start in. */
  #worktree({ root, cwd, layers }: TerminalSpec): { source: string; cwd: string } {
    if (!layers) return { source: root, cwd };
    const keeper = this.#namespaces?.keeper;
    const source = keeper?.mountPointOf(root);
    if (!keeper || !source) throw new ProblemError(`The sandbox could not mount the worktree at ${root}.`);
    return { source, cwd: isFolder(keeper.reach(join(source, relative(root, cwd)))) ? cwd : root };
  }

  /** A borrowed folder whose overlay could not be mounted is shown read-only, unless it holds something to withhold. */
  #borrowedMounts(spec: TerminalSpec): Mount[] {
    return (this.mountsBorrowed ? mountable(spec) : []).flatMap((borrowed): Mount[] => {
      const { source, target, withheld } = borrowed;
      const overlay = this.#namespaces?.keeper.mountPointOf(upperOf(borrowed));
      if (overlay) return [{ access: 'write', source: overlay, target: this.#seen(spec, target) }];
      return withheld?.length ? [] : [{ access: 'read', source, target: this.#seen(spec, target) }];
    });
  }

  /** Returns the run's namespaces. It starts them on first use, and again if they have died. */
  #join(context: ShellContext): Promise<RunNamespaces | null> {
    return this.#oneAtATime(async () => {
      if (!this.#support || this.#namespaces?.isAlive) return this.#namespaces;
      await this.#namespaces?.[Symbol.asyncDispose]();
      this.#namespaces = null;
      return (this.#namespaces = await RunNamespaces.start(this.#support, context, this.#musterHome));
    });
  }
}

function firstProcess(info: string): number | null {
  try {
    return Number(/"child-pid": *(\d+)/.exec(readFileSync(info, 'utf8'))?.[1]) || null;
  } catch {
    return null;
  }
}
