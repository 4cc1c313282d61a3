import type { LoopOptions } from '../../../loop/run';
import type { Backend, Terminal, Terminals, TerminalSpec } from '../../../terminals/terminal';
import type { RunFolder } from '../../../tools/run-folder';
import { projectFiles } from '../../../workspaces/local';
import { branchSurroundings } from '../../branches/places';
import type { OpenProject } from '../../projects/open-project';
import { requireFolder } from '../../projects/require-folder';
import type { Skills } from '../../prompts/skills';
import type { Approvals } from '../approvals';
import type { Journal } from '../journal';
import { EditRecord } from './edit-record';
import { MainJobs } from './main-jobs';

interface Uses {
  journal: Journal;
  project: OpenProject;
  terminals: Terminals;
  skills: Skills;
  approvals: Approvals;
}

/** Gives the main agent's tools the project: it owns the agent's lasting shells, and records each change for Undo. */
export class MainAccess {
  readonly #uses: Uses;
  /** The key is the spec, so a change of mode or backend never reuses a shell that is confined differently. */
  readonly #terminals = new Map<string, Terminal>();
  readonly background: MainJobs;
  readonly edits: EditRecord;

  constructor(uses: Uses, onJobsChanged: () => void) {
    this.#uses = uses;
    this.edits = new EditRecord(uses.journal);
    this.background = new MainJobs(
      async ({ outsideSandbox }) => this.#terminal(outsideSandbox).another(),
      onJobsChanged,
    );
  }

  async folder(): Promise<RunFolder> {
    const { journal, project, skills } = this.#uses;
    requireFolder(project.dir);
    return {
      files: projectFiles(project.folder(), { hidden: [journal.home] }),
      reach: { skills: skills.folders(), only: null },
    };
  }

  during(signal: AbortSignal): LoopOptions['access'] {
    const { project, approvals } = this.#uses;
    return {
      folder: () => this.folder(),
      terminal: async ({ outsideSandbox }) => this.background.watched(this.#terminal(outsideSandbox)),
      shellKind: () => project.shell().kind,
      jobs: this.background.jobs,
      approve: (request) => approvals.require(request, signal),
      change: (intent, act) => this.edits.around(project.folder(), intent, act, signal),
    };
  }

  /** Opens a terminal in the project that the caller owns. */
  open(backend: Backend): Terminal {
    return this.#uses.terminals.open({ ...this.#spec(false), backend });
  }

  /** Ends the shells, and all that they left running. */
  async close(): Promise<void> {
    const terminals = [...this.#terminals.values()];
    this.#terminals.clear();
    await Promise.all([this.background, ...terminals].map(async (owned) => owned[Symbol.asyncDispose]()));
  }

  #spec(outside: boolean): TerminalSpec {
    const { journal, project, skills } = this.#uses;
    const { readable, checkout } = branchSurroundings(journal.home, project);
    return {
      ...project.confinement('main'),
      ...(outside && { backend: project.localBackend(false) }),
      cwd: requireFolder(project.dir),
      root: project.dir,
      original: null,
      borrowed: [],
      readable: [...readable, ...skills.foldersOutside(project.dir)],
      checkout,
      allowed: project.ownSettings().sandbox,
    };
  }

  #terminal(outside: boolean): Terminal {
    const spec = this.#spec(outside);
    const key = JSON.stringify(spec);
    const terminal = this.#terminals.get(key) ?? this.#uses.terminals.open(spec);
    this.#terminals.set(key, terminal);
    return terminal;
  }
}
