import { messageOf } from '../../src-shared/problem';
import { landedInProject } from '../../src-shared/runs';
import { projectSettings } from '../../src-shared/settings';
import type { LoopOptions } from '../loop/run';
import type { Terminal, TerminalSpec } from '../terminals/terminal';
import type { Tree } from '../worktrees/worktrees';
import { backendOf } from './backends';
import { requireFolder } from './folders';
import { MainJobs } from './main-jobs';
import type { Team } from './team';

/** How the main agent's tools reach the project: its lasting shells, and a record of each change for Undo. */
export class MainAccess {
  readonly #team: Team;
  /** By spec, so that a change of mode or backend never reuses a shell that is confined differently. */
  readonly #terminals = new Map<string, Terminal>();
  readonly background: MainJobs;
  #warned = false;

  constructor(team: Team, onJobsChanged = (): void => {}) {
    this.#team = team;
    this.background = new MainJobs(
      async ({ outsideSandbox }) => this.#terminal(outsideSandbox).another(),
      onJobsChanged,
    );
  }

  during(signal: AbortSignal): LoopOptions['access'] {
    const team = this.#team;
    return {
      async folder() {
        const dir = requireFolder(team.info().project);
        return {
          dir,
          project: dir,
          borrowed: [],
          hidden: [team.services.home],
          only: null,
          git: (args, gitSignal) => team.project().git(args, gitSignal),
        };
      },
      terminal: async ({ outsideSandbox }) => this.background.watched(this.#terminal(outsideSandbox)),
      jobs: this.background.jobs,
      approve: (request) => team.approvals.require(request, signal),
      change: (paths, act) => this.#recorded(paths, act, signal),
    };
  }

  /** Ends the shells, and all that they left running. */
  async close(): Promise<void> {
    const terminals = [...this.#terminals.values()];
    this.#terminals.clear();
    await Promise.all([this.background, ...terminals].map(async (owned) => owned[Symbol.asyncDispose]()));
  }

  #spec(outside: boolean): TerminalSpec {
    const { project, mode } = this.#team.info();
    const settings = this.#team.services.settings.current();
    return {
      backend: outside
        ? { kind: 'local', sandbox: false }
        : backendOf(settings, project, 'main', mode === 'run-it-yourself'),
      network: settings.sandbox.network,
      cwd: requireFolder(project),
      root: project,
      original: null,
      borrowed: [],
      readable: [],
      allowed: projectSettings(settings, project).sandbox,
    };
  }

  #terminal(outside: boolean): Terminal {
    const spec = this.#spec(outside);
    const key = JSON.stringify(spec);
    const terminal = this.#terminals.get(key) ?? this.#team.services.terminals.open(spec);
    this.#terminals.set(key, terminal);
    return terminal;
  }

  /** One record for each call, so that what the user edits between calls is never taken for the agent's. */
  async #recorded<Value>(
    paths: readonly string[] | null,
    act: () => Promise<Value>,
    signal: AbortSignal,
  ): Promise<Value> {
    const { journal } = this.#team;
    const project = this.#team.project();
    const { turnId } = journal.spending;
    const before = await (paths ? project.record(paths) : project.snapshot({ signal })).catch((error: unknown) => {
      signal.throwIfAborted();
      return this.#cannotUndo(error);
    });
    const since = journal.events.at(-1)?.seq ?? 0;
    try {
      return await act();
    } finally {
      if (before) await this.#record(turnId, paths, before, since).catch((error: unknown) => this.#cannotUndo(error));
    }
  }

  async #record(turnId: string, paths: readonly string[] | null, before: Tree, since: number): Promise<void> {
    const { journal } = this.#team;
    const project = this.#team.project();
    const result = await (paths ? project.record(paths) : project.snapshot());
    let base = before;
    // What landed while the command ran is not the command's doing.
    const landed = paths ? [] : [...journal.runs.values()].flatMap(landedInProject).filter(({ seq }) => seq > since);
    for (const { change } of landed.toSorted((a, b) => a.seq - b.seq)) {
      const merged = await project.merge(base, change);
      if (merged.conflicts.length === 0) base = merged.tree;
    }
    if (base === result) return;
    const change = { base, result };
    const files = await project.files(change);
    journal.append({
      type: 'project_edited',
      turnId,
      change,
      paths: files.map(({ path }) => path),
      deleted: files.filter(({ status }) => status === 'deleted').map(({ path }) => path),
    });
  }

  #cannotUndo(error: unknown): null {
    if (!this.#warned)
      this.#team.journal.warn(null, `Undo will not cover all of the main agent's changes here. ${messageOf(error)}`);
    this.#warned = true;
    return null;
  }
}
