import { existsSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import pLimit from 'p-limit';
import type { Isolation } from '../../../src-shared/log/runs';
import type { Platform } from '../../common/platform';
import { type Environment, UNATTENDED } from '../environment';
import { driverArguments, type Launch, type Launcher, type LaunchRequest, packedVariables } from '../launcher';
import { isWithin, existingPaths } from '../paths';
import { runProgram, type SpawnedProgram } from '../program';
import { allowedMounts } from '../sandboxes/allowed';
import { gitMounts, inPlace, mountable, outerRepository, projectMounts, seenAt } from '../sandboxes/project-mounts';
import { MARK_VARIABLE, markedProcesses, sweepArguments } from '../shells/process-marks';
import type { Abilities, Borrowed, TerminalSpec } from '../terminal';
import { startContainer, type Container, type Volume } from './container';
import { ENGINE_NAMES, findEngine, type ContainerBackend, type Engine } from './container-engine';
import { distantObjects, insidePath, translatedGitFile } from './inside-paths';

const BEST_SHELL = 'if command -v bash >/dev/null; then exec bash "$@"; else exec sh "$@"; fi';
/** A virtual machine may show the user's files as someone else's, and git would then refuse to work in them. */
const TRUST_MOUNTS = { GIT_CONFIG_PARAMETERS: "'safe.directory=*'" };

const NO_STATE =
  'In a container it has none of your settings or sign-ins, and its session ends with the run. Its own commands can read a key that it is given.';
const WRITABLE = 'In a container, nothing keeps it from writing to its folder.';

interface Shared {
  key: string;
  volumes: readonly Volume[];
  started: Promise<Container>;
}

export function containerIsolation({ kind, image, shareKey }: ContainerBackend, network: boolean): Isolation {
  const container = `${ENGINE_NAMES[kind]} container (${image})`;
  if (shareKey === null) {
    return { kind: 'container', network, detail: `In its own ${container}: commands write only in their own folder.` };
  }
  const detail =
    `In a shared ${container}: nothing keeps a command out of the project or another worktree. ` +
    'One container for each subagent does. Each run has its own copy of your dependency folders.';
  return { kind: 'shared-container', network, detail };
}

/** Borrowed folders need a run's own Podman container: Docker has no overlays, and a running one takes no mounts. */
export function containerAbilities({ kind, shareKey }: ContainerBackend, platform: Platform): Abilities {
  const mountsBorrowed = kind === 'podman' && shareKey === null && platform === 'linux';
  return { mountsBorrowed, mountsLayers: false, coversHome: false, ownPorts: shareKey === null };
}

/** Caches the engines that were found, and owns the shared containers, which last until this is disposed of. */
export class Containers implements AsyncDisposable {
  readonly #home: string;
  readonly #platform: Platform;
  readonly #engines = new Map<string, Promise<Engine>>();
  readonly #shared = new Set<Shared>();

  constructor(home: string, platform: Platform) {
    this.#home = home;
    this.#platform = platform;
  }

  /** Finds the backend's engine. A failure is not cached, because the user can fix its cause at any time. */
  engine(backend: ContainerBackend): Promise<Engine> {
    const key = `${backend.kind} ${backend.image}`;
    const engine = this.#engines.get(key) ?? findEngine(backend, this.#platform);
    this.#engines.set(key, engine);
    engine.catch(() => this.#engines.delete(key));
    return engine;
  }

  async launcher(backend: ContainerBackend): Promise<Launcher> {
    const engine = await this.engine(backend);
    const { mountsBorrowed } = containerAbilities(backend, this.#platform);
    let own: Container | undefined;
    // Two shells of one run may start together, and must get the same container.
    const oneAtATime = pLimit(1);
    return {
      confined: backend.shareKey === null,
      mountsBorrowed,
      pathInside: (path) => insidePath(this.#platform, path),
      launch: async (request) => {
        if (backend.shareKey !== null) {
          return enter(engine, await this.#join(engine, backend, request), request, request.port);
        }
        const container = await oneAtATime(async () => {
          if (!own?.running)
            own = await startContainer(engine, backend, request, ownVolumes(backend, request, this.#home));
          return own;
        });
        const cwd = seenAt(request.spec, mountsBorrowed, request.spec.cwd);
        return enter(engine, container, { ...request, spec: { ...request.spec, cwd } }, {});
      },
      // The engine keeps an overlay's writes to itself, so this process sees only the user's files.
      view({ spec }, target) {
        const path = overlaid(spec).find((each) => each.target === target)?.source;
        return Promise.resolve(path ? { path, takesWrites: false } : null);
      },
      [Symbol.asyncDispose]: () => oneAtATime(() => own?.[Symbol.asyncDispose]()),
    };
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await Promise.allSettled([...this.#shared].map(async ({ started }) => (await started)[Symbol.asyncDispose]()));
    this.#shared.clear();
  }

  /** Returns the shared container. A second one starts under the same key only if the first lacks a needed folder. */
  async #join(engine: Engine, backend: ContainerBackend, request: LaunchRequest): Promise<Container> {
    const { root, original, readable, network, allowed } = request.spec;
    const key = JSON.stringify([backend.kind, backend.image, backend.args, backend.shareKey, network, allowed]);
    // For a sub-folder, git would take the rest of the repository for deleted, unless a branch's worktree shows it.
    const seesTop = request.spec.checkout !== undefined || existsSync(join(root, '.git'));
    const gitFolders = seesTop && original === null ? outerRepository(root) : [];
    const needed = [
      inPlace('write', root),
      ...existingPaths([original ?? root, ...readable, ...gitFolders]).map((path) => inPlace('read', path)),
      ...allowedMounts(request.spec, this.#home, request.environment),
    ];
    let shared = [...this.#shared].find(
      (other) => other.key === key && needed.every((need) => covers(other.volumes, need)),
    );
    if (!shared) {
      const volumes = this.#sharedVolumes(request, needed);
      shared = { key, volumes, started: startContainer(engine, backend, request, volumes) };
      this.#shared.add(shared);
    }
    const container = await shared.started.catch((error: unknown) => {
      this.#shared.delete(shared);
      throw error;
    });
    if (container.running) return container;
    this.#shared.delete(shared);
    return this.#join(engine, backend, request);
  }

  /** Mounts whole parent folders, so that the container also sees worktrees and terminals that are made later. */
  #sharedVolumes(request: LaunchRequest, needed: readonly Volume[]): Volume[] {
    const { spec, folder } = request;
    const worktrees = join(this.#home, 'worktrees');
    mkdirSync(worktrees, { recursive: true });
    const project = spec.original ?? spec.root;
    const volumes: Volume[] = existingPaths([worktrees, dirname(folder.path), project]).map((path) =>
      inPlace('write', path),
    );
    for (const need of needed) if (!covers(volumes, need)) volumes.push(need);
    const gitFile = translatedGitFile(request, project);
    const guards = gitMounts(project).filter(({ target }) => target !== gitFile?.target);
    return [...volumes, ...guards, ...(gitFile && covers(volumes, gitFile) ? [gitFile] : [])];
  }
}

function covers(volumes: readonly Volume[], { access, target }: Volume): boolean {
  return volumes.some((volume) => isWithin(volume.target, target) && (access === 'read' || volume.access === 'write'));
}

/** Returns the folders to overlay. An engine's overlay cannot omit a file, so a folder with a secret is left out. */
function overlaid(spec: TerminalSpec): Borrowed[] {
  return mountable(spec).filter(({ withheld }) => !withheld?.length);
}

function ownVolumes(backend: ContainerBackend, request: LaunchRequest, home: string): Volume[] {
  const { platform, spec, folder, environment } = request;
  const { mountsBorrowed } = containerAbilities(backend, platform);
  const overlays = (mountsBorrowed ? overlaid(spec) : []).map(({ source, target: dir }): Volume => {
    const target = seenAt(spec, true, dir);
    // The syntax for an overlay cannot escape a colon or a comma, so such a path is mounted read-only.
    return { access: /[:,]/.test(source + target) ? 'read' : 'overlay', source, target };
  });
  return [
    ...allowedMounts(spec, home, environment),
    ...projectMounts(spec, mountsBorrowed),
    ...overlays,
    inPlace('read', folder.control),
    inPlace('write', folder.writable),
  ];
}

/** A container is given none of an agent's state, so no variable may lead the agent to it. */
function withoutHostState(program: SpawnedProgram): SpawnedProgram {
  const moving = program.state?.moves?.map(({ variable }) => variable) ?? [];
  return {
    ...program,
    env: Object.fromEntries(Object.entries(program.env ?? {}).filter(([name]) => !moving.includes(name))),
  };
}

/** Launches a shell in the container, with the image's environment and only the host variables that are allowed. */
function enter({ file }: Engine, container: Container, request: LaunchRequest, port: Environment): Launch {
  const { platform, spec, folder, mark, environment: env, program } = request;
  const isShared = spec.backend.kind !== 'local' && spec.backend.shareKey !== null;
  const inside = (path: string): string => insidePath(platform, path);
  const packed = packedVariables({ ...request, ...(program && { program: withoutHostState(program) }) });
  const variables = {
    ...port,
    ...UNATTENDED,
    ...TRUST_MOUNTS,
    ...distantObjects(request),
    [MARK_VARIABLE]: mark,
    TMPDIR: inside(folder.tmp),
    // An agent's state would reach every other run through the home folder of a shared container.
    ...(container.lacksHome || (program?.state && isShared) ? { HOME: inside(folder.writable) } : {}),
  };
  // Given a name alone, the engine takes the value from its own environment, which keeps it off the command line.
  const allowed = (spec.allowed?.variables ?? []).filter((name) => Object.hasOwn(env, name));
  const flags = [
    ...allowed,
    ...Object.keys(packed),
    ...Object.entries(variables).map(([name, value]) => `${name}=${value}`),
  ].flatMap((entry) => ['--env', entry]);
  const sh = ['exec', container.name, 'sh'];
  const shell = ['sh', '-c', BEST_SHELL, 'sh', ...driverArguments(request, inside)];
  return {
    file,
    args: ['exec', request.program ? '-i' : '-it', ...flags, container.name, ...shell],
    // Docker Desktop would print a tip of its own after a shell's last output.
    env: { ...env, ...packed, DOCKER_CLI_HINTS: 'false' },
    limits: [...(program?.state ? [NO_STATE] : []), ...(program?.readOnly ? [WRITABLE] : [])],
    processes: () => markedProcesses(mark, { file, args: sh, env }),
    pause: (signal) => runProgram({ file, args: [...sh, ...sweepArguments([mark], signal)], env }),
    async kill() {
      const { ok } = await runProgram({ file, args: [...sh, ...sweepArguments([mark])], env });
      if (ok) return;
      // A stop must end the processes, so the whole container goes, even with the other shells in it.
      await container[Symbol.asyncDispose]();
    },
  };
}
