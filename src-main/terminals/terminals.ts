import { messageOf, ProblemError } from '../../src-shared/problem';
import type { Settings } from '../../src-shared/settings/settings';
import { type Platform, THIS_PLATFORM } from '../common/platform';
import { removeContainersOf } from './containers/container-engine';
import { containerAbilities, containerIsolation, Containers } from './containers/containers';
import { hostEnvironment, ownEnvironment } from './environment';
import { LastingTerminal } from './lasting-terminal';
import type { Launcher } from './launcher';
import { CommandQueue } from './load/command-queue';
import { loginEnvironmentLoaded, userEnvironment } from './login-environment';
import { createOwnerFolder, removeDeadOwners, type OwnerFolder, type TerminalFolder } from './private-folders';
import { noSandbox, probeSandbox, type Sandbox } from './sandboxes/sandbox';
import { chooseShell } from './shells/choice';
import type { Backend, Terminals } from './terminal';
import { TerminalGroup } from './terminal-group';

interface TerminalsOptions {
  home: string;
  platform?: Platform;
  /** Names the environment variables that hold providers' keys. */
  secretVariables: () => string[];
  /** Without these settings no command waits. */
  load?: () => Settings['load'];
}

const NO_LIMIT = { wait: false, maxCommands: null };
const SANDBOX_OFF = noSandbox('It is not used for this terminal.');

export function createTerminals(options: TerminalsOptions): Terminals {
  const { home, platform = THIS_PLATFORM, secretVariables, load = () => NO_LIMIT } = options;
  const queue = new CommandQueue(load);
  const open = new Set<AsyncDisposable>();
  const containers = new Containers(home, platform);
  let owner: Promise<OwnerFolder> | undefined;
  let probed: Promise<Sandbox> | undefined;
  let closed: Promise<void> | undefined;

  async function newFolder(group: Backend['kind']): Promise<TerminalFolder> {
    if (closed) throw new ProblemError('The terminals are closed.');
    // A failure, such as a full disk, is not cached, so the next terminal tries again.
    owner ??= createOwnerFolder(home).catch((error: unknown) => {
      owner = undefined;
      throw new ProblemError(
        `No terminal can start: ${messageOf(error)}. Check that ${home} is writable, and has room.`,
      );
    });
    return (await owner).newTerminalFolder(group);
  }

  async function sandboxOf({ sandbox }: { sandbox: boolean }): Promise<Sandbox> {
    if (!sandbox) return SANDBOX_OFF;
    probed ??= probeSandbox(home, () => newFolder('local'), platform).catch((error: unknown) => {
      probed = undefined;
      throw error;
    });
    return probed;
  }

  async function launcherOf(backend: Backend): Promise<Launcher> {
    await loginEnvironmentLoaded();
    return backend.kind === 'local' ? (await sandboxOf(backend)).launcher() : containers.launcher(backend);
  }

  async function close(): Promise<void> {
    await Promise.allSettled([probed, ...[...open].map((terminal) => terminal[Symbol.asyncDispose]())]);
    await containers[Symbol.asyncDispose]();
    await (await owner?.catch(() => undefined))?.[Symbol.asyncDispose]();
  }

  return {
    async isolation(backend, network) {
      if (backend.kind === 'local') return (await sandboxOf(backend)).isolation(network);
      await loginEnvironmentLoaded();
      await containers.engine(backend);
      return containerIsolation(backend, network);
    },
    async abilities(backend, network) {
      return backend.kind === 'local'
        ? (await sandboxOf(backend)).abilities(network)
        : containerAbilities(backend, platform);
    },
    shell: (backend) => chooseShell(platform, backend),
    open(spec) {
      const group = new TerminalGroup(spec, {
        musterHome: home,
        platform,
        queue,
        launcher: () => launcherOf(spec.backend),
        newFolder: () => newFolder(spec.backend.kind),
        environment: () =>
          spec.keepsKeys
            ? ownEnvironment(userEnvironment(), platform)
            : hostEnvironment(secretVariables(), userEnvironment(), spec.allowed, platform),
        discard: (folder) => void owner?.then((own) => own.discard(folder)),
        terminals: open,
      });
      return new LastingTerminal(group);
    },
    recover: () => removeDeadOwners(home, removeContainersOf),
    [Symbol.asyncDispose]: () => (closed ??= close()),
  };
}
