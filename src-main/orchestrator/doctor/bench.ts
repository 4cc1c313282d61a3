import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { projectSettings, type Settings } from '../../../src-shared/settings/settings';
import type { Platform } from '../../common/platform';
import { SettingsFile } from '../../storage/settings-file';
import type { RunTerminal, Terminal, Terminals } from '../../terminals/terminal';
import { createTerminals } from '../../terminals/terminals';
import type { Machines } from '../../workspaces/machine';
import { createMachines } from '../../workspaces/machines';
import { createWorktrees } from '../../worktrees/manager';
import type { Tree, Worktrees } from '../../worktrees/worktrees';
import { OpenProject } from '../projects/open-project';
import { type OpenWorkspace, WorkspaceFactory } from '../runs/work/workspace-factory';
import { IGNORED, SAMPLE_NAME, SAVED, writeFiles } from './sample';
import { createScratch } from './scratch';

interface Uses {
  home: string;
  platform: Platform;
  secretVariables: () => string[];
  settings: Settings;
  /** The user's project, whose settings the scratch project takes over. */
  project: string | null;
  /** Ends the git commands that nothing else would. */
  abandon: AbortSignal;
}

/** A project as a conversation has it open, with no conversation. */
export interface Opened {
  project: OpenProject;
  factory: WorkspaceFactory;
}

export function openAlone(
  path: string,
  { home, settings, worktrees, terminals, machines }: Parts & { home: string; settings: SettingsFile },
): Opened {
  const opening = { path, dir: path, isScratch: false, mode: 'run-it-yourself' } as const;
  const project = new OpenProject(settings, worktrees, terminals, () => opening);
  return {
    project,
    factory: new WorkspaceFactory({ project, terminals, machines, home, skills: { foldersOutside: () => [] } }),
  };
}

interface Parts {
  worktrees: Worktrees;
  terminals: Terminals;
  machines: Machines;
}

/**
 * The scratch project, and the parts that runs use. The parts are made anew, so that disposing of the bench ends every
 * process and container of the checkup, and none of the user's work.
 */
export class Bench implements AsyncDisposable, Opened, Parts {
  readonly platform: Platform;
  readonly project: OpenProject;
  readonly factory: WorkspaceFactory;
  readonly worktrees: Worktrees;
  readonly terminals: Terminals;
  readonly machines: Machines;
  /** The workspace that the terminal's checks share, once the worktree's check has opened it. */
  workspace: OpenWorkspace | undefined;
  readonly #home: string;
  readonly #owned = new AsyncDisposableStack();
  #plainFolders = 0;

  static async open(uses: Uses): Promise<Bench> {
    await using owned = new AsyncDisposableStack();
    const { dir, home } = owned.use(createScratch(uses.home));
    const path = join(dir, 'projects', SAMPLE_NAME);
    writeFiles(path, { ...SAVED, ...IGNORED });
    const settings = new SettingsFile(home);
    const own = projectSettings(uses.settings, uses.project ?? '');
    // The verify command is not run here, but on Windows it can decide the shell.
    for (const key of ['sandbox', 'landing'] as const) settings.set([key], uses.settings[key]);
    // A path that the user has made writable may hold the scratch project, where writes must be refused.
    settings.set(['projects', path], { ...own, sandbox: { ...own.sandbox, writable: [] } });
    return new Bench(uses, path, settings, { home, scratch: owned.move() });
  }

  private constructor(
    uses: Uses,
    path: string,
    settings: SettingsFile,
    { home, scratch }: { home: string; scratch: AsyncDisposable },
  ) {
    const { platform, secretVariables, abandon } = uses;
    this.platform = platform;
    this.#home = home;
    this.#owned.use(scratch);
    const worktrees = (this.worktrees = this.#owned.use(createWorktrees({ home, platform, abandon })));
    const terminals = (this.terminals = this.#owned.use(createTerminals({ home, platform, secretVariables })));
    // What is on other machines is noted in the real home, where the next start looks for it after a crash.
    const machines = (this.machines = this.#owned.use(createMachines({ home: uses.home, secretVariables })));
    ({ project: this.project, factory: this.factory } = openAlone(path, {
      home,
      settings,
      worktrees,
      terminals,
      machines,
    }));
  }

  async keepWorkspace(tree: Tree, signal: AbortSignal): Promise<OpenWorkspace> {
    return (this.workspace = this.#owned.use(await this.factory.open(tree, signal)));
  }

  /** Opens a subagent's terminal on a plain folder, which needs no git, and whose files this process sees as they are. */
  plainTerminal(): { dir: string; terminal: Terminal } {
    const dir = join(this.#home, 'worktrees', `plain-${++this.#plainFolders}`);
    mkdirSync(dir, { recursive: true });
    writeFiles(dir, SAVED);
    const terminal = this.terminals.open({
      ...this.project.confinement('subagent'),
      cwd: dir,
      root: dir,
      original: this.project.dir,
      borrowed: [],
      readable: [],
      allowed: this.project.ownSettings().sandbox,
    });
    return { dir, terminal };
  }

  /** Returns a new shell in the worktree. Where there is no worktree, the terminal can still be tried in a plain folder. */
  terminal(): RunTerminal {
    return this.workspace?.terminal.another() ?? this.plainTerminal().terminal;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#owned.disposeAsync();
  }
}
