import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Start } from '../../../../src-shared/log/events';
import { cutMiddle, listSome } from '../../../../src-shared/text';
import { Ending } from '../../../loop/run';
import { credentialPaths } from '../../../terminals/sandboxes/hidden-paths';
import type { Terminal } from '../../../terminals/terminal';
import { type RunFolder, runFolder } from '../../../tools/run-folder';
import type { Tool } from '../../../tools/tool';
import { projectFiles } from '../../../workspaces/local';
import type { Folder, Project, Worktree } from '../../../worktrees/worktrees';
import { skillFolders } from '../../prompts/skills';
import type { Team } from '../../team';
import { reworkOf } from '../rework';
import { type Desk, openDesk, setUp, setupCommandOf } from './backends';
import { dropKept, KEPT_IS_GONE, keptWorktree, savedRepository, startOfKept, wasJustDropped } from './kept-work';
import { saveChanges } from './save-changes';
import { type Held, warningOfTakingBack } from './users-work';

/** The folder that a parent works in, which its children read and land in. Once a parent has ended, that is the project. */
export async function folderOf(team: Team, parentId: string | null): Promise<Folder> {
  const workspace = parentId === null ? undefined : team.workspaces.get(parentId);
  return workspace ? workspace.folder() : team.project();
}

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
  #hasFinished = false;

  constructor(team: Team, runId: string, start: Promise<Start> | null, signal: AbortSignal) {
    this.#team = team;
    this.#runId = runId;
    this.#start = start;
    this.#signal = signal;
  }

  /** Where its worktree is, once it has one. */
  get dir(): string | undefined {
    return this.#opened?.desk.worktree.dir;
  }

  /** Takes a worktree ahead of need, if the pool has one ready. */
  async prepare(): Promise<void> {
    if (this.#start) this.#tellWhatIsGone();
    if (!(await this.#start)) return;
    // Its files must be captured at its end, even if it calls no tool.
    if (!this.#closed && keptWorktree(this.#team.journal, this.#runId)) await this.#desk();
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
    const desk = await this.#reading();
    const only = this.#team.journal.run(this.#runId).sealedFiles;
    const files = desk
      ? await desk.workspace.files()
      : projectFiles(this.#team.project(), {
          hidden: credentialPaths(this.#team.services.home),
          withholdsSecrets: true,
        });
    return runFolder(files, { skills: only ? [] : skillFolders(this.#team), only });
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

  /** Says that its author has finished with a conflict, and so accepts what it left, even if it called no tool. */
  async acceptMerge(): Promise<void> {
    await this.#desk();
    this.#hasFinished = true;
  }

  /** Ends the run's processes ahead of `close`. */
  async endProcesses(): Promise<void> {
    await this.#opened?.desk.terminal[Symbol.asyncDispose]();
  }

  /** Ends the run's processes, saves its changes and gives the folder back. It throws if they cannot all be saved. */
  async close(): Promise<void> {
    this.#closed = true;
    await Promise.allSettled([this.#opening]);
    if (!this.#opened) return;
    await using desk = this.#opened.desk;
    await desk.terminal[Symbol.asyncDispose]();
    const failure = await saveChanges(this.#team, this.#runId, {
      worktree: desk.worktree,
      start: this.#opened.start,
      hasFinished: this.#hasFinished,
    });
    if (failure) throw new Ending('failed', failure);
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
    const given = await this.#start;
    if (!given) throw new Error('This run has no worktree.');
    const { journal } = this.#team;
    const kept = await this.#reclaim();
    const start = kept?.start ?? given;
    const events = journal.eventsOf(this.#runId);
    // A run that goes on from the same base is measured against the same commit, whatever the user has committed since.
    const earlier = events
      .flatMap((event) => (event.type === 'worktree_taken' && event.start.base === start.base ? event.start : []))
      .at(-1);
    const repository = savedRepository(journal, this.#runId);
    const desk = await openDesk(this.#team, start.tree, this.#signal, {
      kept: kept?.worktree,
      generated: journal.run(this.#runId).change?.generated,
      history: repository && {
        ...repository,
        isSameWork: earlier !== undefined && start.tree !== start.base,
        tell: (notice) => this.#tell(notice),
      },
    }).catch(async (error: unknown) => {
      await kept?.worktree[Symbol.asyncDispose]();
      throw error;
    });
    this.#hasFolder.resolve();
    try {
      const head = earlier?.head ?? desk.worktree.head ?? start.head;
      const ready = await this.#setUp(desk, { ...start, head, beforeSetUp: earlier?.beforeSetUp }, kept !== null);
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

  /** The worktree that was kept because its files could not be saved, unless a landing has sent other files back. */
  async #reclaim(): Promise<Held | null> {
    const { journal } = this.#team;
    const kept = keptWorktree(journal, this.#runId);
    if (!kept || reworkOf(journal, this.#runId, kept.taken.seq)) return null;
    const worktree = await this.#team.project().reclaim(kept.taken.worktreeId, kept.taken.start.tree);
    worktree?.keep();
    if (worktree) return { worktree, start: startOfKept(journal, kept) };
    dropKept(journal, this.#runId);
    journal.warn(this.#runId, KEPT_IS_GONE);
    this.#tell(
      'The folder in which you last worked is gone. You have your files as they were last saved, so check them.',
    );
    return null;
  }

  /** A run that has worked before hears of this ahead of its first step, so that it does not count on what is gone. */
  #tellWhatIsGone(): void {
    const { journal } = this.#team;
    const { change, evidence } = journal.run(this.#runId);
    const unsaved = keptWorktree(journal, this.#runId) ? [] : (change?.unsaved ?? []);
    this.#tell(
      wasJustDropped(journal, this.#runId) &&
        "The user dropped your earlier work, with any stashes and branches. You have the project's files as they are now.",
      evidence.commands.length > 0 &&
        'Your shell is new, and your jobs and all that you wrote outside the project are gone.',
      unsaved.length > 0 &&
        `What you had built or installed in ${listSome(unsaved, 12)} is gone, so do that again if you need it.`,
    );
  }

  #tellWhatIsMissing({ missing, root }: Worktree): void {
    const taken = this.#team.journal.eventsOf(this.#runId).filter(({ type }) => type === 'worktree_taken');
    this.#tell(
      taken.length === 1 &&
        missing.length > 0 &&
        `Your copy lacks these ignored files of the user's, which look like secrets or are very large: ${listSome(missing, 12)}. If you need one, say so in your summary.`,
      taken.length === 1 &&
        existsSync(join(root, '.gitmodules')) &&
        'In your copy, submodules are plain folders. Your edits to their files land, but git does not show them, and git commands there act on the outer repository. Do not add, move or remove a submodule.',
    );
  }

  #tell(...lines: (string | false)[]): void {
    const { journal } = this.#team;
    const text = lines.filter((line) => line !== false).join('\n');
    if (text && !journal.run(this.#runId).sealedFiles)
      journal.append({ type: 'message', runId: this.#runId, origin: 'notice', text });
  }

  /** What the set-up command writes is not the run's work, so it joins the base. */
  async #setUp(desk: Desk, start: Start, isKept: boolean): Promise<Start> {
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
    // A kept worktree holds work that is in no tree, and that must not join the base.
    if (isKept) return start;
    const tree = await desk.worktree.begin();
    const base = await this.#team.project().merge(start.base, { base: start.tree, result: tree });
    return base.conflicts.length ? start : { ...start, base: base.tree, beforeSetUp: start.beforeSetUp ?? start.base };
  }
}
