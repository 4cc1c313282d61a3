import type { Start } from '../../src-shared/events';
import { messageOf } from '../../src-shared/problem';
import { isGivenUp } from '../../src-shared/runs';
import { cutMiddle, listSome } from '../../src-shared/text';
import { turnstile } from '../common/turnstile';
import { credentialPaths } from '../terminals/hidden-paths';
import type { Terminal } from '../terminals/terminal';
import type { RunFolder } from '../tools/run-folder';
import type { Tool } from '../tools/tool';
import type { Folder, Project, Worktree } from '../worktrees/worktrees';
import { type Desk, openDesk, setUp, setupCommandOf } from './backends';
import type { Team } from './team';
import { type Held, takesBackOf, warningOfTakingBack } from './users-work';

const DISK_FULL = /ENOSPC|EDQUOT|no space left|not enough space|out of diskspace|quota exceeded/i;

/** The folder that a parent works in, which its children read and land in. Once a parent has ended, that is the project. */
export async function folderOf(team: Team, parentId: string | null): Promise<Folder> {
  const workspace = parentId === null ? undefined : team.workspaces.get(parentId);
  return workspace ? workspace.folder() : team.project();
}

const turnToClose = turnstile(5);
const turnToRecord = turnstile(5);
const earlyTakes = new WeakMap<Project, Promise<void>>();

/** The one owner of a run's worktree and terminal. Both are made on first use. */
export class Workspace {
  readonly #team: Team;
  readonly #runId: string;
  readonly #signal: AbortSignal;
  /** Null for a run that reads its parent's folder. */
  readonly #start: Promise<Start> | null;
  #opening: Promise<Desk> | undefined;
  #opened: { desk: Desk; start: Start } | undefined;
  readonly #hasFolder = Promise.withResolvers<void>();
  #closed = false;

  constructor(team: Team, runId: string, start: Promise<Start> | null, signal: AbortSignal) {
    this.#team = team;
    this.#runId = runId;
    this.#start = start;
    this.#signal = signal;
  }

  /** Takes a worktree ahead of need, if the pool has one ready. */
  async prepare(): Promise<void> {
    if (!(await this.#start)) return;
    const project = this.#team.project();
    // One at a time, or a wide fan-out would all count on the same few folders.
    const taken = (earlyTakes.get(project) ?? Promise.resolve()).then(async () => {
      if (this.#opening || this.#closed || !project.hasWarmWorktree()) return;
      await Promise.race([this.#desk(), this.#hasFolder.promise]);
    });
    earlyTakes.set(
      project,
      taken.catch(() => {}),
    );
    await taken;
  }

  async folder(): Promise<Folder> {
    return this.#start ? (await this.#desk()).worktree : folderOf(this.#team, this.#parentId());
  }

  async forTools(): Promise<RunFolder> {
    const folder = await this.folder();
    const desk = await this.#reading();
    return {
      dir: folder.dir,
      project: this.#team.info().project,
      seenAt: await desk?.terminal.startFolder(),
      borrowed: desk?.worktree.borrowed.map((each) => ({ ...each, view: () => desk.terminal.view(each.target) })) ?? [],
      hidden: desk ? [] : credentialPaths(this.#team.services.home),
      isWithheld: desk ? undefined : (path) => this.#team.project().withholds(path),
      only: this.#team.journal.run(this.#runId).sealedFiles,
      git: (args, signal) => folder.git(args, signal),
    };
  }

  async terminal(): Promise<Terminal> {
    const { worktree, terminal } = await this.#desk();
    await worktree.keepNewer();
    return terminal;
  }

  /** A shell beside the lasting one. The caller disposes of it. */
  async anotherTerminal(): Promise<Terminal> {
    return (await this.terminal()).another();
  }

  /** The tools, with a terminal that warns when a command takes back the user's uncommitted work. */
  watching(tools: readonly Tool[]): Tool[] {
    const held = (): Held | undefined =>
      this.#opened && { worktree: this.#opened.desk.worktree, start: this.#opened.start };
    return tools.map(warningOfTakingBack(this.#team.journal, this.#runId, held));
  }

  /** Ends the run's processes ahead of `close`. */
  async endProcesses(): Promise<void> {
    await this.#opened?.desk.terminal[Symbol.asyncDispose]();
  }

  /** Ends the run's processes, saves its changes and gives the folder back. */
  async close(): Promise<void> {
    this.#closed = true;
    await Promise.allSettled([this.#opening]);
    if (!this.#opened) return;
    // Stop closes every run at once, and ending a hundred shells in one turn would hold up the window.
    await turnToClose();
    await using desk = this.#opened.desk;
    await desk.terminal[Symbol.asyncDispose]();
    await saveChanges(this.#team, this.#runId, desk.worktree, this.#opened.start);
  }

  /** The worktree in which its file tools work: its own, a parent's, or none when they read the project. */
  async #reading(): Promise<Desk | undefined> {
    if (this.#start) return this.#desk();
    const parent = this.#team.workspaces.get(this.#parentId() ?? '');
    return parent ? parent.#reading() : undefined;
  }

  #parentId(): string | null {
    return this.#team.journal.run(this.#runId).parentId;
  }

  #desk(): Promise<Desk> {
    return (this.#opening ??= this.#open());
  }

  async #open(): Promise<Desk> {
    const start = await this.#start;
    if (!start) throw new Error('This run has no worktree.');
    const { change } = this.#team.journal.run(this.#runId);
    const desk = await openDesk(this.#team, start.tree, this.#signal, { generated: change?.generated });
    this.#hasFolder.resolve();
    try {
      // A run that goes on from the same base is measured against the same commit, whatever the user has committed since.
      const earlier = this.#team.journal
        .eventsOf(this.#runId)
        .flatMap((event) => (event.type === 'worktree_taken' && event.start.base === start.base ? event.start : []))
        .at(-1);
      const head = earlier?.head ?? desk.worktree.head;
      const ready = await this.#setUp(desk, { ...start, head, beforeSetUp: earlier?.beforeSetUp });
      this.#team.journal.append({
        type: 'worktree_taken',
        runId: this.#runId,
        worktreeId: desk.worktree.id,
        start: ready,
      });
      this.#opened = { desk, start: ready };
      this.#tellWhatIsMissing(desk.worktree);
      return desk;
    } catch (error) {
      await desk[Symbol.asyncDispose]();
      throw error;
    }
  }

  #tellWhatIsMissing({ missing }: Worktree): void {
    const { journal } = this.#team;
    const { change, evidence, sealedFiles } = journal.run(this.#runId);
    const unsaved = change?.unsaved ?? [];
    const isFirst = journal.eventsOf(this.#runId).filter(({ type }) => type === 'worktree_taken').length === 1;
    const lines = [
      isFirst &&
        missing.length > 0 &&
        `Your copy lacks these ignored files of the user's, which look like secrets or are very large: ${listSome(missing, 12)}. If you need one, say so in your summary.`,
      !isFirst &&
        evidence.commands.length > 0 &&
        'Your shell is new, and your jobs and all that you wrote outside the project are gone.',
      unsaved.length > 0 &&
        `What you had built or installed in ${listSome(unsaved, 12)} is gone, so do that again if you need it.`,
    ].filter((line) => line !== false);
    if (lines.length > 0 && !sealedFiles)
      journal.append({ type: 'message', runId: this.#runId, origin: 'notice', text: lines.join('\n') });
  }

  /** What the set-up command writes is not the run's work, so it joins the base. */
  async #setUp(desk: Desk, start: Start): Promise<Start> {
    const { journal } = this.#team;
    const command = setupCommandOf(this.#team);
    if (!command) return start;
    journal.append({ type: 'run_activity', runId: this.#runId, activity: `setting up: ${command}` });
    const { ok, output } = await setUp(desk, command, this.#signal);
    if (!ok) {
      journal.warn(
        this.#runId,
        `The set-up command (${command}) failed. Its output is in this run's transcript.`,
        'project',
      );
      const text = `The project's set-up command, ${command}, failed in your folder:\n${cutMiddle(output, 4000)}`;
      journal.append({ type: 'message', runId: this.#runId, origin: 'notice', text });
    }
    const tree = await desk.worktree.begin();
    const base = await this.#team.project().merge(start.base, { base: start.tree, result: tree });
    return base.conflicts.length ? start : { ...start, base: base.tree, beforeSetUp: start.beforeSetUp ?? start.base };
  }
}

/** Records a worktree's files as the run's change. When that fails, the worktree is kept and the run's notes say where. */
export async function saveChanges(team: Team, runId: string, worktree: Worktree, start: Start): Promise<void> {
  const { journal } = team;
  const project = team.project();
  const run = journal.run(runId);
  const family = run.tools.includes('subagent') ? journal.runsWhere((other) => journal.descendsFrom(other, runId)) : [];
  try {
    const { tree, ...beside } = await worktree.capture([run, ...family].flatMap(({ evidence }) => evidence.written));
    if (start.conflicts.length) {
      // The change from before the conflict stands until all of it is resolved, so markers can never land.
      const left = await project.unresolved({ base: start.base, result: start.tree }, tree, start.conflicts);
      if (left.length) {
        if (tree !== start.tree)
          journal.append({ type: 'rework_saved', runId, start: { ...start, tree, conflicts: left } });
        return;
      }
    }
    if (isGivenUp(run) && tree === run.change?.result) return;
    const trees = { base: start.base, result: tree };
    const files = tree === start.base ? [] : await project.files(trees);
    const takesBack = await takesBackOf(journal, runId, { worktree, start }, { tree, files });
    // Many runs' files are listed by one process, and come back together.
    await turnToRecord();
    if (files.length === 0 && run.landing.state === 'landed') {
      if (beside.notLanded)
        journal.warn(runId, `Its changes to ${listSome(beside.notLanded)}, which git ignores, do not land.`);
      return;
    }
    const { builtOn, branch } = start;
    journal.append({ type: 'run_captured', runId, change: { ...trees, ...beside, files, builtOn, takesBack, branch } });
  } catch (error) {
    if (DISK_FULL.test(messageOf(error))) journal.fail(error);
    const warning = `Its changes could not be captured (${messageOf(error)}). Its worktree is kept at ${worktree.dir}.`;
    try {
      journal.warn(runId, warning);
    } catch (unlogged) {
      // Recovery captures it when the log can be written again.
      worktree.leave();
      throw unlogged;
    }
  }
}
