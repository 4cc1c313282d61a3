import { logFault } from '../../../common/diagnostics';
import { credentialPaths } from '../../../terminals/sandboxes/hidden-paths';
import type { RunTerminal, Terminals } from '../../../terminals/terminal';
import type { FileOperations } from '../../../workspaces/file-operations';
import { localWorkspace, projectFiles } from '../../../workspaces/local';
import type { Machine, Machines } from '../../../workspaces/machine';
import type { RemoteWorkspace } from '../../../workspaces/remote/workspace';
import type { Workspace } from '../../../workspaces/workspace';
import type { CheckoutOptions, Tree, Worktree } from '../../../worktrees/worktrees';
import { branchSurroundings } from '../../branches/places';
import type { OpenProject } from '../../projects/open-project';
import type { Skills } from '../../prompts/skills';
import { openElsewhere, type Where } from './open-elsewhere';
import { ProjectMachines } from './project-machines';

interface Uses {
  project: OpenProject;
  terminals: Terminals;
  machines: Machines;
  skills: Pick<Skills, 'foldersOutside'>;
  home: string;
}

/** A worktree and the workspace around it. Disposing of it ends the processes before the folder is reused. */
export interface OpenWorkspace extends AsyncDisposable {
  worktree: Worktree;
  workspace: Workspace;
  terminal: RunTerminal;
  /** This is set if the workspace is on another machine, and the worktree is its mirror. */
  remote?: RemoteWorkspace;
}

type OpenOptions = Pick<CheckoutOptions, 'generated' | 'history' | 'judging' | 'onCopy'> &
  Where & {
    kept?: Worktree;
    /** If false, only the file tools work there, which write through no link. */
    runsCommands?: boolean;
  };

/** Makes the workspaces in which a conversation's agents and verify commands work, and chooses their kind. */
export class WorkspaceFactory {
  readonly machines: ProjectMachines;
  readonly #uses: Uses;

  constructor(uses: Uses) {
    this.#uses = uses;
    this.machines = new ProjectMachines(uses.project, uses.machines);
  }

  /** Does in the background what the first fan-out would otherwise wait for. That fan-out reports whatever fails. */
  warmUp(moment: 'opened' | 'typing'): void {
    const { project } = this.#uses;
    const { enabled, maxConcurrent } = project.settings().delegation;
    if (!enabled || !project.policy().changesFiles) return;
    const warm = async (): Promise<void> => {
      const kind = await this.kindOfWorktree();
      // Opening a folder makes no new checkout. It only updates the checkouts that earlier work has left.
      if (moment === 'typing' || project.folder().hasWarmWorktree(kind))
        await project.folder().warm(maxConcurrent, kind);
    };
    warm().catch(logFault);
  }

  async kindOfWorktree(): Promise<Pick<CheckoutOptions, 'link' | 'overlay'>> {
    const { project } = this.#uses;
    const { mountsBorrowed, mountsLayers } = await project.abilities('subagent');
    return { link: !mountsBorrowed, overlay: mountsLayers && project.ownSettings().worktrees === 'copy-on-write' };
  }

  /** Checks out a tree, unless `kept` holds it already, and confines a terminal to it. */
  async open(tree: Tree, signal: AbortSignal, opening: OpenOptions = {}): Promise<OpenWorkspace> {
    if (opening.machine) return this.#openOn(opening.machine, tree, signal, opening);
    const { project, terminals, skills, home } = this.#uses;
    const { readable, checkout } = branchSurroundings(home, project);
    const { backend, network } = project.confinement('subagent');
    const { kept, runsCommands = true, ...options } = opening;
    const checkOut = async (): Promise<Worktree> => {
      const kind = await this.kindOfWorktree();
      const commands = kind.link && runsCommands ? await this.#commands() : undefined;
      return project.folder().checkout(tree, { ...options, ...kind, commands, signal });
    };
    const worktree = kept ?? (await checkOut());
    const workspace = await localWorkspace(worktree, terminals, {
      project: project.dir,
      platform: project.folder().platform,
      backend,
      network,
      readable: [...readable, ...skills.foldersOutside(worktree.original)],
      checkout,
      allowed: project.ownSettings().sandbox,
      // A trial names what is missing by itself, with an offer to include it.
      missing: options.judging ? [] : worktree.missing,
    }).catch(async (error: unknown) => {
      await worktree[Symbol.asyncDispose]();
      throw error;
    });
    return {
      worktree,
      workspace,
      terminal: await workspace.terminal(),
      async [Symbol.asyncDispose]() {
        await using _worktree = worktree;
        await workspace[Symbol.asyncDispose]();
      },
    };
  }

  /** The worktree is only the mirror of the workspace there, so it has none of the user's ignored files. */
  async #openOn(machine: Machine, tree: Tree, signal: AbortSignal, opening: OpenOptions): Promise<OpenWorkspace> {
    const { project } = this.#uses;
    const { kept, generated, history, judging } = opening;
    const options = {
      generated,
      history,
      judging,
      mirror: { hasIncluded: project.ownSettings().sendsIncluded },
      signal,
    };
    await using owned = new AsyncDisposableStack();
    const worktree = owned.use(
      kept ?? (await project.folder().checkout(tree, { ...(await this.kindOfWorktree()), ...options })),
    );
    const mirrored = { worktree, tree: kept ? null : tree, ...options.mirror };
    const workspace = owned.use(await openElsewhere(this.#uses, mirrored, { ...opening, machine }, signal));
    const held = owned.move();
    return {
      worktree,
      workspace,
      remote: workspace,
      terminal: await workspace.terminal(),
      [Symbol.asyncDispose]: () => held.disposeAsync(),
    };
  }

  async #commands(): Promise<CheckoutOptions['commands']> {
    const { kind } = await this.#uses.project.isolation();
    return kind === 'sandbox' || kind === 'container' ? 'confined' : 'unconfined';
  }

  /** Returns the user's own files, for a subagent that only reads and so has no worktree. */
  filesToRead(): FileOperations {
    const { project, home } = this.#uses;
    return projectFiles(project.folder(), { hidden: credentialPaths(home, project.dir), withholdsSecrets: true });
  }
}
