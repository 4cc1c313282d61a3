import { existsSync } from 'node:fs';
import { join } from 'node:path';
import pLimit, { type LimitFunction } from 'p-limit';
import type { Start } from '../../../../src-shared/log/events';
import { listSome } from '../../../../src-shared/text';
import { paced } from '../../../common/pacing';
import { Ending } from '../../../loop/run';
import type { SpawnedProgram } from '../../../terminals/program';
import type { PipedProcess, RunTerminal } from '../../../terminals/terminal';
import type { FileOperations } from '../../../workspaces/file-operations';
import { LeaseRanOut } from '../../../workspaces/remote/session/lost';
import type { Workspace } from '../../../workspaces/workspace';
import type { Capture, Folder, ProjectFolder, Worktree } from '../../../worktrees/worktrees';
import type { Journal } from '../../conversation/journal';
import type { OpenProject } from '../../projects/open-project';
import { reworkOf } from '../rework';
import { CommandWaits } from './command-waits';
import { type Elsewhere, whereToWork } from './elsewhere';
import { dropKept, KEPT_IS_GONE, keptWorktree, savedRepository, startOfKept, wasJustDropped } from './kept-work';
import { lastRefused } from './refused-files';
import { planSetUp, setUpRun } from './run-set-up';
import { saveChanges } from './save-changes';
import { type Held, usersWorkWatcher } from './users-work';
import type { OpenWorkspace, WorkspaceFactory } from './workspace-factory';

interface Uses {
  journal: Journal;
  project: OpenProject;
  factory: WorkspaceFactory;
  /** Returns the workspace of a run that is at work. */
  workspaceOf(runId: string | null): RunWorkspace | undefined;
}

/** Runs take worktrees early one at a time, or a wide fan-out would all count on the same few ready checkouts. */
const earlyTakes = new WeakMap<ProjectFolder, LimitFunction>();

/** The one owner of a run's worktree and terminal. Both are made on first use. */
export class RunWorkspace implements Workspace {
  readonly waits: CommandWaits;
  readonly #uses: Uses;
  readonly #runId: string;
  readonly #signal: AbortSignal;
  readonly #elsewhere: Elsewhere | undefined;
  /** This is null for a run that reads its parent's folder. */
  readonly #start: Promise<Start> | null;
  readonly #watchUsersWork: ReturnType<typeof usersWorkWatcher>;
  #opening: Promise<OpenWorkspace> | undefined;
  #opened: (OpenWorkspace & { start: Start }) | undefined;
  readonly #hasFolder = Promise.withResolvers<void>();
  /** Aborts if the run ends while it still waits for another machine, where a pod may be pending for hours. */
  readonly #unneeded = new AbortController();
  #closed = false;
  #hasFinished = false;

  constructor(uses: Uses, runId: string, start: Promise<Start> | null, signal: AbortSignal, elsewhere?: Elsewhere) {
    this.#elsewhere = elsewhere;
    this.#uses = uses;
    this.waits = new CommandWaits(uses.journal, runId);
    this.#watchUsersWork = usersWorkWatcher(uses.journal, runId);
    this.#runId = runId;
    this.#start = start;
    this.#signal = AbortSignal.any([signal, this.#unneeded.signal]);
  }

  /** The path of the run's worktree, once it has one. */
  get dir(): string | undefined {
    return this.#opened?.worktree.place.dir;
  }

  /** Takes a worktree ahead of need, if the pool has one ready. */
  async prepare(): Promise<void> {
    const { journal, project, factory } = this.#uses;
    if (this.#start) this.#tellWhatIsGone();
    if (!(await this.#start)) return;
    // A kept worktree's files must be captured when the run ends, even if the run calls no tool.
    if (!this.#closed && keptWorktree(journal, this.#runId)) await this.#open();
    // A workspace on another machine is never ready, and is made while the model writes its first reply.
    if (this.#elsewhere && !this.#closed) {
      await this.#open().catch((error: unknown) => this.#unneeded.signal.aborted || Promise.reject(error));
      return;
    }
    const folder = project.folder();
    const kind = await factory.kindOfWorktree();
    const queue = earlyTakes.get(folder) ?? pLimit(1);
    earlyTakes.set(folder, queue);
    await queue(async () => {
      if (this.#opening || this.#closed || !folder.hasWarmWorktree(kind)) return;
      await Promise.race([this.#open(), this.#hasFolder.promise]);
    });
  }

  /** Returns the folder that the run's children start from and land in. */
  async folder(): Promise<Folder> {
    if (!this.#start) return this.#parent()?.folder() ?? this.#uses.project.folder();
    const { remote, worktree } = await this.#open();
    return remote?.folder ?? worktree;
  }

  /** A run with no worktree reads its parent's files, or else the project's. */
  async files(): Promise<FileOperations> {
    if (this.#start) return (await this.#open()).workspace.files();
    return this.#parent()?.files() ?? this.#uses.factory.filesToRead();
  }

  async terminal(): Promise<RunTerminal> {
    return (await this.#forPrograms()).terminal();
  }

  async spawn(program: SpawnedProgram): Promise<PipedProcess> {
    return (await this.#forPrograms()).spawn(program);
  }

  async capture(written: readonly string[]): Promise<Capture> {
    return (await this.#open()).workspace.capture(written);
  }

  /** Returns a warning for the run, if its last command took the user's uncommitted work out of its worktree. */
  async warningAfter(command: string): Promise<string | null> {
    return this.#opened ? this.#watchUsersWork(command, this.#opened) : null;
  }

  /** Notes that the run has finished with a conflict, and so accepts the files, even if it called no tool. */
  async acceptMerge(): Promise<void> {
    await this.#open();
    this.#hasFinished = true;
  }

  /** Ends the run's processes early, before the workspace is disposed of. */
  async endProcesses(): Promise<void> {
    await this.#opened?.terminal[Symbol.asyncDispose]();
  }

  /** Ends the run's processes, saves its changes and gives the worktree back. Throws if they cannot all be saved. */
  async [Symbol.asyncDispose](): Promise<void> {
    this.#closed = true;
    if (this.#elsewhere && !this.#opened && !keptWorktree(this.#uses.journal, this.#runId)) this.#unneeded.abort();
    await Promise.allSettled([this.#opening]);
    if (!this.#opened) return;
    await using opened = this.#opened;
    // Stop closes every run at once. Pacing a hundred of them cut the longest block from 270 ms to 120 ms.
    await paced(() => opened.terminal[Symbol.asyncDispose](), 1);
    const held = {
      worktree: opened.worktree,
      start: opened.start,
      hasFinished: this.#hasFinished,
      goesOn: this.#signal.reason instanceof LeaseRanOut,
    };
    const failure = await saveChanges(this.#uses, this.#runId, held, opened.workspace);
    if (failure) throw new Ending('failed', failure);
  }

  /** The ignored files that a run wrote on this computer may be copies of the user's secrets. */
  #mayHaveGenerated(): boolean {
    const { journal, project } = this.#uses;
    if (!this.#elsewhere || project.ownSettings().sendsIncluded) return true;
    return journal.run(this.#runId).spans.every(({ machine }) => machine !== undefined);
  }

  #parent(): RunWorkspace | undefined {
    return this.#uses.workspaceOf(this.#uses.journal.run(this.#runId).parentId);
  }

  async #forPrograms(): Promise<Workspace> {
    const { worktree, workspace } = await this.#open();
    await worktree.keepNewer();
    return workspace;
  }

  #open(): Promise<OpenWorkspace> {
    return (this.#opening ??= this.#checkOut());
  }

  async #checkOut(): Promise<OpenWorkspace> {
    const { journal, project, factory } = this.#uses;
    const given = await this.#start;
    if (!given) throw new Error('This run has no worktree.');
    const kept = await this.#reclaim();
    const start = kept?.start ?? given;
    const events = journal.eventsOf(this.#runId);
    // A run that goes on from the same base is measured against the same commit, whatever the user has committed since.
    const earlier = events
      .flatMap((event) => (event.type === 'worktree_taken' && event.start.base === start.base ? event.start : []))
      .at(-1);
    const repository = savedRepository(journal, this.#runId);
    const { isolation, reviews } = journal.run(this.#runId);
    const uses = { journal, project, runId: this.#runId };
    const plan = await planSetUp(uses, start, kept !== null);
    const opened = await factory
      .open(plan?.tree ?? start.tree, this.#signal, {
        ...(this.#elsewhere && whereToWork(journal, this.#runId, this.#elsewhere, this.waits)),
        kept: kept?.worktree,
        runsCommands: isolation !== null || (!reviews && Boolean(project.setupCommand())),
        onCopy: (over) => this.waits.forCopy(over),
        generated: this.#mayHaveGenerated() ? journal.run(this.#runId).change?.generated : undefined,
        history: repository && {
          ...repository,
          isSameWork: earlier !== undefined && start.tree !== start.base,
          tell: (notice) => this.#tell(notice),
        },
      })
      .catch(async (error: unknown) => {
        await kept?.worktree[Symbol.asyncDispose]();
        throw error;
      });
    this.#hasFolder.resolve();
    try {
      const head = earlier?.head ?? opened.worktree.head ?? start.head;
      const job = { ...uses, opened, signal: this.#signal, queueing: this.waits.queueing };
      const taken = { ...start, head, beforeSetUp: earlier?.beforeSetUp };
      const ready = plan ? await setUpRun(job, plan, taken) : taken;
      journal.append({ type: 'worktree_taken', runId: this.#runId, worktreeId: opened.worktree.id, start: ready });
      this.#opened = { ...opened, start: ready };
      opened.remote?.watchRefused((paths) => journal.append({ type: 'files_refused', runId: this.#runId, paths }));
      this.#tellWhatIsMissing(opened.worktree);
      return opened;
    } catch (error) {
      await opened[Symbol.asyncDispose]();
      throw error;
    }
  }

  /** Reopens the worktree that was kept because it could not be saved, unless a landing has sent other files back. */
  async #reclaim(): Promise<Held | null> {
    const { journal, project } = this.#uses;
    const kept = keptWorktree(journal, this.#runId);
    if (!kept || reworkOf(journal, this.#runId, kept.taken.seq)) return null;
    const worktree = await project.folder().reclaim(kept.taken.worktreeId, kept.taken.start.tree);
    worktree?.keep();
    if (worktree) return { worktree, start: startOfKept(journal, kept) };
    dropKept(journal, this.#runId);
    journal.warn(this.#runId, KEPT_IS_GONE);
    this.#tell(
      'The folder in which you last worked is gone. You have your files as they were last saved, so check them.',
    );
    return null;
  }

  /** Tells a resumed run what it has lost, ahead of its first step, so that it does not count on what is gone. */
  #tellWhatIsGone(): void {
    const { journal } = this.#uses;
    const { change, evidence } = journal.run(this.#runId);
    const unsaved = keptWorktree(journal, this.#runId) ? [] : (change?.unsaved ?? []);
    const refused = lastRefused(journal, this.#runId);
    this.#tell(
      wasJustDropped(journal, this.#runId) &&
        "The user dropped your earlier work, with any stashes and branches. You have the project's files as they are now.",
      evidence.commands.length > 0 &&
        'Your shell is new, and your jobs and all that you wrote outside the project are gone.',
      change?.generated !== undefined &&
        !this.#mayHaveGenerated() &&
        'The ignored files that you had generated were not sent to this machine.',
      refused.length > 0 &&
        `What you wrote to ${listSome(refused, 12)} could not be fetched from the machine, and is gone. Say so in your summary.`,
      unsaved.length > 0 &&
        `What you had built or installed in ${listSome(unsaved, 12)} is gone, so do that again if you need it.`,
    );
  }

  #tellWhatIsMissing({ missing, root }: Worktree): void {
    const { journal, project } = this.#uses;
    const taken = journal.eventsOf(this.#runId).filter(({ type }) => type === 'worktree_taken');
    const locked = journal.run(this.#runId).parentId === null ? project.folder().locked() : [];
    this.#tell(
      taken.length === 1 &&
        locked.length > 0 &&
        `Another program has locked these files of the user's, so your copy of each is older, or missing: ${listSome(locked, 12)}.`,
      taken.length === 1 &&
        missing.length > 0 &&
        `Your copy lacks these ignored files of the user's, which look like secrets or are very large: ${listSome(missing, 12)}. If you need one, say so in your summary.`,
      taken.length === 1 &&
        existsSync(join(root, '.gitmodules')) &&
        'In your copy, submodules are plain folders. Your edits to their files land, but git does not show them, and git commands there act on the outer repository. Do not add, move or remove a submodule.',
    );
  }

  #tell(...lines: (string | false)[]): void {
    const { journal } = this.#uses;
    const text = lines.filter((line) => line !== false).join('\n');
    if (text && !journal.run(this.#runId).sealedFiles)
      journal.append({ type: 'message', runId: this.#runId, origin: 'notice', text });
  }
}
