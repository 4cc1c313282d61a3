import { isDeepStrictEqual } from 'node:util';
import pLimit from 'p-limit';
import type { BackgroundJob } from '../../../src-shared/jobs';
import { quotedName, runName } from '../../../src-shared/log/run-names';
import { isActive, type Run } from '../../../src-shared/log/runs';
import { messageOf, ProblemError } from '../../../src-shared/problem';
import { listSome } from '../../../src-shared/text';
import { editedByUser, FOLDER_TERMINAL, type TryoutView } from '../../../src-shared/tryouts';
import type { Worktree } from '../../worktrees/worktrees';
import type { Journal } from '../conversation/journal';
import type { OpenProject } from '../projects/open-project';
import { joinEdits, type Waiting } from './join-edits';
import { openTryout, resultsOf, runsToHold, runsToTry, treeToday } from './open-tryout';
import { hasOpenChange } from './stack';
import { foldTryouts, type Tryout } from './tryout';
import { finishUpdate, holdFolder, readFolder, unsavedIn, writeFolder } from './tryout-folder';
import { type Place, placeOf, type UserTerminals } from './user-terminals';

const GONE = "The tryout's folder is gone. Close the tryout, and try the work again.";

interface Uses {
  journal: Journal;
  project: OpenProject;
  terminals: UserTerminals;
  /** Whether a run is neither at work nor landing. */
  isIdle(this: void, run: Run): boolean;
}

/** What this process last saw of a tryout's folder. */
interface Seen {
  /** This is null when the folder is gone. */
  place?: Place | null;
  waiting: Waiting[];
  problem: string | null;
  /** The files and the states of the runs for which `waiting` holds. */
  circumstances?: string | undefined;
  read?: { stamp: string; tree: string } | undefined;
}

/**
 * Owns a conversation's tryouts. An edit is safe in its folder, which only closing the tryout deletes, and joins its
 * change whenever the window looks, and before any command acts on that change.
 */
export class Tryouts {
  readonly terminals: UserTerminals;
  readonly #uses: Uses;
  readonly #open = new Map<string, Tryout>();
  readonly #seen = new Map<string, Seen>();
  readonly #folders = pLimit(1);
  /** Opening can take as long as the set-up command, and must not keep edits from joining meanwhile. */
  readonly #openings = pLimit(1);

  constructor(uses: Uses) {
    this.#uses = uses;
    this.terminals = uses.terminals;
    for (const event of uses.journal.events) foldTryouts(this.#open, event);
    uses.journal.listen((event) => foldTryouts(this.#open, event));
  }

  all(): Tryout[] {
    return [...this.#open.values()];
  }

  get(id: string): Tryout {
    const tryout = this.#open.get(id);
    if (!tryout) throw new ProblemError('That tryout is closed. Choose Try it to open the work again.');
    return tryout;
  }

  open(runIds: readonly string[], signal: AbortSignal): Promise<string> {
    return this.#openings(async () => {
      const runs = runsToTry(this.#uses.journal, runIds);
      const wanted = new Set(runs.map(({ id }) => id));
      const known = this.all().find((tryout) => wanted.symmetricDifference(new Set(tryout.runIds)).size === 0);
      if (!known) return openTryout(this.#uses, runs, signal);
      if (this.#uses.project.folder().tryouts.exists(known.worktreeId))
        return this.update(known.id, signal).then(() => known.id);
      await this.close(known.id, true);
      return openTryout(this.#uses, runs, signal);
    });
  }

  update(id: string, signal: AbortSignal): Promise<void> {
    const { journal } = this.#uses;
    return this.#requireFolder(id, async (worktree) => {
      await this.#join(id, worktree);
      const results = resultsOf(runsToHold(journal, this.get(id)));
      const tree = await treeToday(this.#uses, this.get(id), signal);
      signal.throwIfAborted();
      journal.append({ type: 'tryout_updating', tryoutId: id, tree, results });
      await finishUpdate(journal, worktree, this.get(id));
      await this.#join(id, worktree);
    });
  }

  /** Whether `save` has anything new to do. This writes no event, so the conversation need not be held for it. */
  async hasNews(): Promise<boolean> {
    let hasNews = false;
    for (const { id } of this.all()) {
      const seen = this.#seenOf(id);
      const tree = await this.#look(id).catch((error: unknown) => void (seen.problem = messageOf(error)));
      const tryout = this.#open.get(id);
      if (!tree || !tryout) continue;
      if (tree === tryout.tree && !tryout.updating) Object.assign(seen, { waiting: [], problem: null });
      else hasNews ||= !!tryout.updating || seen.circumstances !== this.#circumstances(id, tree);
    }
    return hasNews;
  }

  /** Lets the saved edits of all tryouts join their changes. A failure shows on its tryout, whose edits stay. */
  async save(): Promise<void> {
    for (const { id } of this.all()) await this.#save(id);
  }

  /** Saves, and throws if landing these runs would leave an edit behind. */
  async requireSaved(runIds: readonly string[]): Promise<void> {
    const { journal, isIdle } = this.#uses;
    for (const { id } of this.all().filter((tryout) => tryout.runIds.some((runId) => runIds.includes(runId)))) {
      const { waiting, problem } = await this.#save(id);
      if (problem)
        throw new ProblemError(`Nothing landed, because your edits in a tryout could not be saved: ${problem}`);
      const left = waiting.find(({ runId }) => runIds.includes(runId) && isIdle(journal.run(runId)));
      if (left)
        throw new ProblemError(
          `Nothing landed, because your edits to ${listSome(left.paths)} have not joined ${quotedName(journal.run(left.runId))}. Its tryout says why, and lets you settle that.`,
        );
    }
  }

  settle(id: string, runId: string, how: 'keep' | 'drop', signal: AbortSignal): Promise<void> {
    return this.#requireFolder(id, async (worktree) => {
      await this.#join(id, worktree, how === 'keep' ? runId : undefined);
      const edits = this.#seenOf(id).waiting.find((each) => each.runId === runId)?.edits;
      if (!edits || how === 'keep') return;
      const conflicts = await writeFolder(worktree, { base: edits.result, result: edits.base }, signal);
      if (conflicts.length > 0) throw new ProblemError(`${listSome(conflicts)} changed meanwhile. Try again.`);
      await this.#join(id, worktree);
    });
  }

  /** Names the files in which the user's edits have not landed, whether they have joined a change or not. */
  async unlandedEdits(): Promise<string[]> {
    const { journal } = this.#uses;
    const paths = journal.runsWhere(hasOpenChange).flatMap((run) => editedByUser(run, journal.eventsOf(run.id)));
    for (const { id } of this.all()) paths.push(...(await this.#unsaved(id)));
    return [...new Set(paths)];
  }

  /** Lists the running shells of tryouts, as the window lists background jobs. */
  running(): Omit<BackgroundJob, 'conversationId'>[] {
    return this.all().flatMap(({ id, runIds }) => {
      const startedAt = this.terminals.startedAt(id);
      const command = listSome(
        runIds.map((runId) => runName(this.#uses.journal.run(runId), 60)),
        3,
      );
      return startedAt === undefined ? [] : { id, command, startedAt, leftRunning: false, isTryout: true };
    });
  }

  /** Closes a tryout, and returns nothing. If that would lose files and `force` is not set, it returns those instead. */
  async close(id: string, force: boolean): Promise<string[]> {
    const { journal, project } = this.#uses;
    const { worktreeId } = this.get(id);
    const lose = async (): Promise<string[]> => this.save().then(() => (force ? [] : this.#unsaved(id)));
    // A program may still write as it ends, so the folder is read again afterwards.
    const before = await lose();
    if (before.length > 0) return before;
    await this.terminals.get(id).stop();
    const after = await lose();
    if (after.length > 0) return after;
    await this.#folders(async () => {
      journal.append({ type: 'tryout_closed', tryoutId: id, worktree: { id: worktreeId, state: 'released' } });
      this.#seen.delete(id);
      await this.terminals.remove(id);
      await project.folder().tryouts.remove(worktreeId);
    });
    return [];
  }

  /** Starts the shell of a tryout, or of the conversation's folder. */
  startShell(id: string): Promise<void> {
    const { terminals } = this;
    if (id === FOLDER_TERMINAL) return terminals.get(id).start(() => terminals.inFolder());
    this.get(id);
    return terminals.get(id).start(async () => {
      // The user may have built in their own folder since, and that output must not pass for this code's.
      await this.#requireFolder(id, (worktree) => worktree.keepNewer());
      return terminals.inTryout(await this.placeOf(id));
    });
  }

  /** Ends the tryouts' shells. The shell of the conversation's folder runs no agent's work, so Stop leaves it alone. */
  stop(): Promise<void> {
    return this.terminals.stopAll(FOLDER_TERMINAL);
  }

  placeOf(id: string): Promise<Place> {
    return this.#requireFolder(id, async (worktree) => placeOf(this.#uses.journal.home, this.#uses.project, worktree));
  }

  async view(earlier: Tryout): Promise<Omit<TryoutView, 'addresses'>> {
    const { id } = earlier;
    if (this.#seenOf(id).place === undefined) await this.placeOf(id).catch(() => null);
    // An edit may have joined meanwhile, and would then look like work that the tryout lacks.
    const tryout = this.#open.get(id) ?? earlier;
    const { runIds, results } = tryout;
    const { place, waiting, problem } = this.#seenOf(id);
    const runs = runsToHold(this.#uses.journal, tryout);
    return {
      id,
      runIds,
      dir: place?.cwd ?? null,
      isRunning: this.terminals.startedAt(id) !== undefined,
      isOutdated: !runs.some(isActive) && !isDeepStrictEqual(resultsOf(runs), results),
      ...(await this.terminals.describe(place ?? undefined)),
      waiting: waiting.map(({ runId, paths, cause }) => ({ runId, paths, cause })),
      problem: place === null ? GONE : problem,
    };
  }

  async #unsaved(id: string): Promise<string[]> {
    const folder = this.#uses.project.folder();
    const found = await this.#withFolder(id, (worktree) => unsavedIn(folder, worktree, this.get(id))).catch(
      (error: unknown) => [`whatever its folder holds (${messageOf(error)})`],
    );
    return found ?? [];
  }

  async #join(id: string, worktree: Worktree, forced?: string): Promise<void> {
    const { journal, project, isIdle } = this.#uses;
    const folder = project.folder();
    const tryout = (): Tryout => this.get(id);
    await finishUpdate(journal, worktree, tryout());
    const { tree } = await readFolder(folder, worktree, tryout());
    const circumstances = this.#circumstances(id, tree);
    const waiting = await joinEdits({ journal, folder, worktree, tryout, isIdle }, tree, forced);
    Object.assign(this.#seenOf(id), { waiting, circumstances });
  }

  #circumstances(id: string, tree: string): string {
    const runs = this.get(id).runIds.map((runId) => this.#uses.journal.run(runId));
    return JSON.stringify([tree, runs.map((run) => [run.change?.result, run.landing.state, this.#uses.isIdle(run)])]);
  }

  #seenOf(id: string): Seen {
    const seen = this.#seen.get(id) ?? { waiting: [], problem: null };
    this.#seen.set(id, seen);
    return seen;
  }

  async #save(id: string): Promise<Seen> {
    const seen = this.#seenOf(id);
    seen.problem = await this.#withFolder(id, (worktree) => this.#join(id, worktree)).then(() => null, messageOf);
    if (seen.problem) seen.circumstances = undefined;
    return seen;
  }

  /** Returns the folder's files as a tree. A folder that has not changed is not read, so the store stays out of use. */
  async #look(id: string): Promise<string | null> {
    const folder = this.#uses.project.folder();
    const seen = this.#seenOf(id);
    const stamp = await folder.tryouts.stampOf(this.get(id).worktreeId).catch(() => null);
    if (stamp !== null && stamp === seen.read?.stamp) return seen.read.tree;
    const read = await this.#withFolder(id, (worktree) => readFolder(folder, worktree, this.get(id)));
    seen.read = read && stamp !== null ? { stamp, tree: read.tree } : undefined;
    return read?.tree ?? null;
  }

  async #requireFolder<Value>(id: string, job: (worktree: Worktree) => Promise<Value>): Promise<Value> {
    this.get(id);
    const done = await this.#withFolder(id, async (worktree) => ({ value: await job(worktree) }));
    if (!done) throw new ProblemError(GONE);
    return done.value;
  }

  /** Runs a job on a tryout's folder. Returns null if the tryout has been closed, or its folder is gone. */
  #withFolder<Value>(id: string, job: (worktree: Worktree) => Promise<Value>): Promise<Value | null> {
    return this.#folders(async () => {
      const tryout = this.#open.get(id);
      if (!tryout) return null;
      await using worktree = await holdFolder(this.#uses.project.folder(), tryout);
      Object.assign(
        this.#seenOf(id),
        worktree
          ? { place: placeOf(this.#uses.journal.home, this.#uses.project, worktree) }
          : { place: null, waiting: [] },
      );
      return worktree && (await job(worktree));
    });
  }
}
