import { join, posix } from 'node:path';
import type { Change } from '../../../../src-shared/log/changes';
import { ranWith, type Run, type Verification, WAIT_WORDS } from '../../../../src-shared/log/runs';
import { logFault } from '../../../common/diagnostics';
import type { Wait } from '../../../terminals/load/command-queue';
import { regenerateCommand } from '../../../worktrees/merging/lock-files';
import type { LandOptions, Tree } from '../../../worktrees/worktrees';
import type { Journal } from '../../conversation/journal';
import type { OpenProject, ProjectCommands } from '../../projects/open-project';
import { outlasts } from '../../runs/work/command-waits';
import { runProjectCommand } from '../../runs/work/project-commands';
import type { WorkspaceFactory } from '../../runs/work/workspace-factory';
import type { Workspaces } from '../../runs/work/workspaces';
import type { Setting } from './fresh-copy';
import { isCurrent, mayLand } from './verdicts';
import { type Trials, verify } from './verify';

/** One merge is verified at most this many times when the commands keep changing. */
const MOST_TRIES = 3;
const MODE_CHANGED = 'The mode changed before it landed, so it waits for review.';
const COMMANDS_CHANGED = 'The verify or set-up command changed before it landed. Land it to try again.';

export interface Checked {
  mayWrite: boolean;
  /** The result of the commands as they are now. */
  verification?: Verification;
  /** The reason why the work has to wait although verify does not hold it. */
  waits?: string;
}

interface Uses {
  journal: Journal;
  project: OpenProject;
  workspaces: Workspaces;
  factory: WorkspaceFactory;
}

/** Runs the project's own commands on work that is about to land. */
export class Gate {
  readonly #uses: Uses;
  /** The last tree that failed with no change in it. */
  #failedBase: Tree | undefined;

  constructor(uses: Uses) {
    this.#uses = uses;
  }

  /**
   * Verifies a merge of the runs' work, and shows that on their cards. An earlier result is reused if it let the same
   * tree through with the same commands. A result that held the tree is not reused, because the user may have fixed
   * something outside the tree. A convoy brings the `trials` of its search.
   */
  async verify(
    runs: readonly Run[],
    commands: ProjectCommands,
    { base, result }: Change,
    signal: AbortSignal,
    trials: Trials = new Map(),
  ): Promise<Verification> {
    const { journal, project, workspaces, factory } = this.#uses;
    const known = runs
      .flatMap(({ id }) => journal.eventsOf(id))
      .flatMap((event) => (event.type === 'landing_changed' ? [event.landing, event.landing.selected] : []))
      .flatMap((landing) => landing?.verification ?? [])
      .findLast((earlier) => earlier.tree === result && ranWith(earlier, commands));
    if (known && mayLand(project, known)) return known;
    const inParent = runs.some((run) => workspaces.destinationOf(run) !== null);
    const patienceSeconds = inParent ? project.settings().delegation.timeoutSeconds : undefined;
    const setting = { ...this.#showVerifying(runs, commands, signal), patienceSeconds };
    const basePassed = [...journal.runs.values()].some(
      ({ landing: { verification } }) =>
        verification?.outcome === 'passed' && verification.tree === base && ranWith(verification, commands),
    );
    const blamed = known?.outcome === 'failed' ? known : undefined;
    const past = { trials, blamed, basePassed, baseFailed: base === this.#failedBase };
    const isJoint = runs.length > 1;
    const check = { project, factory, commands, setting, change: { base, result }, inParent, isJoint, ...past };
    const verification = await verify(check, signal);
    if (verification.failsWithout) this.#failedBase = base;
    return verification;
  }

  /** Decides whether a merge may be written. Verify can take minutes, so the settings are read again after it. */
  async checkMerge(
    runs: readonly Run[],
    merged: Change,
    { signal, unasked }: { signal: AbortSignal; unasked?: boolean },
    trials?: Trials,
  ): Promise<Checked> {
    const { project, workspaces } = this.#uses;
    for (let tries = 0; tries < MOST_TRIES; tries++) {
      const commands = project.commands();
      if (!commands) break;
      const verification = await this.verify(runs, commands, merged, signal, trials);
      if (!isCurrent(project, verification)) continue;
      if (!mayLand(project, verification)) return { mayWrite: false, verification };
      if (unasked && !runs.every((run) => workspaces.landsByItself(run)))
        return { mayWrite: false, verification, waits: MODE_CHANGED };
      return { mayWrite: true, verification };
    }
    return { mayWrite: false, waits: COMMANDS_CHANGED };
  }

  /** A package manager runs whatever the manifests say, so rebuilding needs the same permission as a terminal. */
  mayRebuild({ tools }: Run): boolean {
    const { project } = this.#uses;
    return (
      tools.includes('terminal') ||
      project.policy().asks['subagent-terminal'] === 'never' ||
      project.ownSettings().subagentTerminal === true
    );
  }

  lockFileRebuilder(runs: readonly Run[], signal: AbortSignal): LandOptions['regenerate'] {
    if (!runs.every((run) => this.mayRebuild(run))) return undefined;
    return (tree, paths) => this.#rebuildLockFiles(tree, paths, signal);
  }

  /** Shows on the runs' cards that verify has begun. With the result, its waits are shown there too. */
  #showVerifying(runs: readonly Run[], { command }: ProjectCommands, signal: AbortSignal): Setting {
    const { journal } = this.#uses;
    const ids = runs.map(({ id }) => id);
    const show = (activity: string, convoy?: string[]): void => {
      journal.appendAll(ids.map((runId) => ({ type: 'run_activity', runId, activity, verifying: true, convoy })));
    };
    const showRunning = (): void => show(`verifying: ${command}`, ids.length > 1 ? ids : undefined);
    const follow = async (wait: Wait): Promise<void> => {
      if (!(await outlasts(wait))) return;
      show(`${WAIT_WORDS.memory} to verify: ${command}`);
      await wait.over;
      if (!signal.aborted) showRunning();
    };
    showRunning();
    return {
      queueing: { turn: 'first', onWait: (wait) => void follow(wait).catch(logFault) },
      onWaiting: (cause) => show(`verifying: ${cause}`),
      onOpening: (over) => void over.then(showRunning).catch(() => {}),
    };
  }

  /** Has the package manager rebuild lock files from the merged manifests. Returns null when that fails. */
  async #rebuildLockFiles(tree: Tree, paths: readonly string[], signal: AbortSignal): Promise<Tree | null> {
    const { factory } = this.#uses;
    await using copy = await factory.machines.forVerify(signal, (machine) => factory.open(tree, signal, { machine }));
    for (const path of paths) {
      const command = regenerateCommand(path);
      await using terminal = copy.terminal.another(join(copy.worktree.place.dir, posix.dirname(path)));
      if (command === null || !(await runProjectCommand(terminal, command, signal)).ok) return null;
    }
    const { tree: rebuilt, unfetched } = await copy.workspace.capture([]);
    return unfetched ? null : rebuilt;
  }
}
