import { projectSettings } from '../../../../src-shared/settings/settings';
import type { LoopOptions } from '../../../loop/run';
import type { Terminal, TerminalSpec } from '../../../terminals/terminal';
import { runFolder } from '../../../tools/run-folder';
import { projectFiles } from '../../../workspaces/local';
import { requireFolder } from '../../projects/require-folder';
import { skillFolders, skillFoldersOutside } from '../../prompts/skills';
import { backendOf } from '../../runs/work/backends';
import type { Team } from '../../team';
import { EditRecord } from './edit-record';
import { MainJobs } from './main-jobs';

/** How the main agent's tools reach the project: its lasting shells, and a record of each change for Undo. */
export class MainAccess {
  readonly #team: Team;
  /** By spec, so that a change of mode or backend never reuses a shell that is confined differently. */
  readonly #terminals = new Map<string, Terminal>();
  readonly background: MainJobs;
  readonly #edits: EditRecord;

  constructor(team: Team, onJobsChanged = (): void => {}) {
    this.#team = team;
    this.#edits = new EditRecord(team.journal);
    this.background = new MainJobs(
      async ({ outsideSandbox }) => this.#terminal(outsideSandbox).another(),
      onJobsChanged,
    );
  }

  during(signal: AbortSignal): LoopOptions['access'] {
    const team = this.#team;
    return {
      async folder() {
        requireFolder(team.info().project);
        const files = projectFiles(team.project(), { hidden: [team.services.home] });
        return runFolder(files, { skills: skillFolders(team), only: null });
      },
      terminal: async ({ outsideSandbox }) => this.background.watched(this.#terminal(outsideSandbox)),
      jobs: this.background.jobs,
      approve: (request) => team.approvals.require(request, signal),
      change: (intent, act) => this.#edits.around(team.project(), intent, act, signal),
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
      readable: skillFoldersOutside(this.#team, project),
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
}
