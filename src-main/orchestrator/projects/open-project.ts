import type { Isolation } from '../../../src-shared/log/runs';
import { ProblemError } from '../../../src-shared/problem';
import {
  type Mode,
  type ProjectSettings,
  projectSettings,
  type Settings,
  verifyCommandOf,
} from '../../../src-shared/settings/settings';
import { windowsShellFor } from '../../../src-shared/settings/shell';
import type { SettingsFile } from '../../storage/settings-file';
import type { ShellChoice } from '../../terminals/shells/choice';
import type { Abilities, Backend, Terminals } from '../../terminals/terminal';
import { mountAlone } from '../../workspaces/local';
import type { ProjectFolder, Worktree, Worktrees } from '../../worktrees/worktrees';
import { POLICIES, type Policy } from '../policy';

interface Opening {
  /** The project's identity: the folder that the user opened. Its settings, agents, skills and servers go by this. */
  path: string;
  /** The folder that the conversation reads, snapshots and lands in. */
  dir: string;
  /** Whether Muster made the folder, because the user chose none. */
  isScratch: boolean;
  mode: Mode;
}

export interface ProjectCommands {
  setup: string | null;
  command: string;
}

/** A project as one conversation has it open. Nothing is cached, so a change of settings or mode applies at once. */
export class OpenProject {
  readonly #settings: SettingsFile;
  readonly #worktrees: Worktrees;
  readonly #terminals: Terminals;
  readonly #opening: () => Opening;
  readonly #listeners = new Set<() => void>();

  constructor(settings: SettingsFile, worktrees: Worktrees, terminals: Terminals, opening: () => Opening) {
    this.#settings = settings;
    this.#worktrees = worktrees;
    this.#terminals = terminals;
    this.#opening = opening;
  }

  get path(): string {
    return this.#opening().path;
  }

  get dir(): string {
    return this.#opening().dir;
  }

  get isScratch(): boolean {
    return this.#opening().isScratch;
  }

  /** Calls the listener when the conversation's mode has been changed, for work that cannot wait to find out. */
  onChange(listener: () => void): Disposable {
    this.#listeners.add(listener);
    return { [Symbol.dispose]: () => void this.#listeners.delete(listener) };
  }

  onSettingsChange(listener: () => void): Disposable {
    return this.#settings.onChange(listener);
  }

  noteChange(): void {
    for (const listener of this.#listeners) listener();
  }

  /** Returns the folder at `dir`, with its snapshots and worktrees. */
  folder(): ProjectFolder {
    return this.#worktrees.project(this.dir);
  }

  policy(): Policy {
    return POLICIES[this.#opening().mode];
  }

  settings(): Settings {
    return this.#settings.current();
  }

  /** Returns the settings that apply only to this project. */
  ownSettings(): ProjectSettings {
    return projectSettings(this.settings(), this.path);
  }

  remember(key: keyof ProjectSettings, value: unknown): void {
    this.#settings.set(['projects', this.path, key], value);
  }

  setupCommand(): string | null {
    return this.ownSettings().setupCommand?.trim() || null;
  }

  /** Returns the verify and set-up commands, or null if the project has no verify command. */
  commands(): ProjectCommands | null {
    const command = verifyCommandOf(this.settings(), this.path);
    return command ? { command, setup: this.setupCommand() } : null;
  }

  /** Returns where the terminals of the main agent or of subagents run. */
  confinement(user: 'main' | 'subagent'): { backend: Backend; network: boolean } {
    const sandbox = user === 'subagent' || this.policy().sandboxesMainAgent;
    return { backend: backendOf(this.settings(), this.path, user, sandbox), network: this.settings().sandbox.network };
  }

  /** Returns the backend of a terminal that runs on this machine even where the project has a container. */
  localBackend(sandbox: boolean): Backend {
    return localBackendOf(this.settings(), this.path, sandbox);
  }

  /** Returns the shell of the agents' commands, and of the verify and set-up commands. */
  shell(): ShellChoice {
    return this.#terminals.shell(this.confinement('subagent').backend);
  }

  /** Returns what would confine a subagent's terminal. Throws when the chosen container engine cannot be used. */
  isolation(): Promise<Isolation> {
    const { backend, network } = this.confinement('subagent');
    return this.#terminals.isolation(backend, network);
  }

  abilities(user: 'main' | 'subagent'): Promise<Abilities> {
    const { backend, network } = this.confinement(user);
    return this.#terminals.abilities(backend, network);
  }

  /** Mounts a worktree that a dead process left, if it is an overlay, whatever the settings say today. */
  mount(worktree: Worktree): Promise<void> {
    return mountAlone(worktree, this.#terminals);
  }

  /** Throws while the settings file cannot be read. */
  requireSettings(): void {
    this.#settings.require();
  }

  requireDelegation(): void {
    if (this.settings().delegation.enabled) return;
    throw new ProblemError('Delegation is off. It can be turned on in Settings → Advanced → Delegation.', 'delegation');
  }
}

/** Returns where a project's terminals run. `sandbox` applies only locally, because a container is its own boundary. */
export function backendOf(settings: Settings, project: string, user: 'subagent' | 'main', sandbox: boolean): Backend {
  const { backend, image, containerArgs, containerPerSubagent } = projectSettings(settings, project);
  if (backend === 'local') return localBackendOf(settings, project, sandbox);
  const shareKey = user === 'subagent' && containerPerSubagent ? null : project;
  return { kind: backend, image, args: containerArgs, shareKey };
}

function localBackendOf(settings: Settings, project: string, sandbox: boolean): Backend {
  const { windowsShell, setupCommand } = projectSettings(settings, project);
  const shell = windowsShellFor(windowsShell, [verifyCommandOf(settings, project), setupCommand]);
  return { kind: 'local', sandbox, shell };
}
