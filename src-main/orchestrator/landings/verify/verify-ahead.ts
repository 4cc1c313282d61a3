import type { Change } from '../../../../src-shared/log/changes';
import {
  type Captured,
  isUnlanded,
  isVerifying,
  type Landing,
  type Run,
  type Verification,
} from '../../../../src-shared/log/runs';
import { messageOf } from '../../../../src-shared/problem';
import { listSome } from '../../../../src-shared/text';
import { logFault } from '../../../common/diagnostics';
import type { ProjectFolder, Tree } from '../../../worktrees/worktrees';
import type { Journal } from '../../conversation/journal';
import type { OpenProject } from '../../projects/open-project';
import type { Workspaces } from '../../runs/work/workspaces';
import { Convoys } from '../convoys';
import { warningOf } from '../landing-warnings';
import type { Landings } from '../landings';
import { recordWait } from '../transitions';
import type { Gate } from './gate';
import { landingAfter, mayLand, returnForFix, wasBlamed } from './verdicts';

interface Uses {
  journal: Journal;
  project: OpenProject;
  workspaces: Workspaces;
  landings: Landings;
  gate: Gate;
}

interface Waiter {
  run: Run;
  /** Aborts on a Stop, and when the user acts on the run. */
  signal: AbortSignal;
  done: () => void;
}

/** Verifies work that waits for review, in convoys, each merged with the project as it is now. Nothing is written. */
export class VerifyAhead {
  readonly #uses: Uses;
  readonly #waiting = new Set<Waiter>();
  /** The convoy that is being tried. */
  #current: readonly Waiter[] = [];
  #isServing = false;

  constructor(uses: Uses) {
    this.#uses = uses;
  }

  /** Resolves when the run's result is logged, or is no longer wanted. */
  async verify(run: Run, stop: AbortSignal): Promise<void> {
    const { journal } = this.#uses;
    if (stop.aborted || run.activity !== null) return;
    const overtaken = new AbortController();
    const { promise, resolve } = Promise.withResolvers<void>();
    const waiter = { run, signal: AbortSignal.any([stop, overtaken.signal]), done: resolve };
    using _listening = journal.listen(() => {
      const now = journal.run(run.id);
      if (now.state !== run.state || now.landing !== run.landing || (now.activity !== null && !isVerifying(now)))
        overtaken.abort();
    });
    // A verify that is under way is waited for, so that no process outlives a Stop.
    waiter.signal.addEventListener('abort', () => this.#current.includes(waiter) || this.#drop(waiter));
    this.#waiting.add(waiter);
    if (!this.#isServing) void this.#serve();
    await promise;
    if (!overtaken.signal.aborted) this.#showIdle([waiter]);
  }

  async #serve(): Promise<void> {
    const convoys = new Convoys<Waiter>();
    const fit = ({ run: first }: Waiter, { run }: Waiter): boolean =>
      wasBlamed(first) === wasBlamed(run) && [first, run].every((each) => this.#below(each).length === 0);
    this.#isServing = true;
    while ((this.#current = convoys.next([...this.#waiting], fit)).length > 0) {
      const convoy = this.#current;
      try {
        await this.#tryOrExplain(convoy, convoys);
        for (const waiter of convoy) if (waiter.signal.aborted) this.#drop(waiter);
        this.#showIdle(convoy.filter((waiter) => this.#waiting.has(waiter)));
      } catch (error) {
        logFault(error);
        for (const waiter of convoy) this.#drop(waiter);
      }
    }
    this.#isServing = false;
  }

  async #tryOrExplain(convoy: readonly Waiter[], convoys: Convoys<Waiter>): Promise<void> {
    try {
      await this.#try(convoy, convoys);
    } catch (error) {
      if (convoy.some(({ signal }) => signal.aborted)) return;
      const [only, ...others] = convoy;
      if (others.length > 0) convoys.breakUp(convoy);
      else if (only)
        this.#record(only, { state: 'pending', note: `It has not been verified yet: ${messageOf(error)}` });
    }
  }

  async #try(convoy: readonly Waiter[], convoys: Convoys<Waiter>): Promise<void> {
    const { journal, project, workspaces, gate } = this.#uses;
    const commands = project.commands();
    if (!commands) return convoy.forEach((waiter) => this.#drop(waiter));
    // A failure on another branch is not for the run to fix.
    const head = await project.folder().head();
    for (const waiter of convoy.filter(({ run }) => head !== (run.change?.branch ?? head)))
      this.#record(waiter, { state: 'pending', warning: await warningOf(journal, project, workspaces, waiter.run) });

    const { members, merged } = await this.#merge(convoy.filter((waiter) => this.#waiting.has(waiter)));
    if (!merged) return;
    const signal = AbortSignal.any(members.map((member) => member.signal));
    signal.throwIfAborted();
    const runs = members.map(({ run }) => run);
    const verification = await gate.verify(runs, commands, merged, signal, convoys.trials);
    signal.throwIfAborted();
    if (mayLand(project, verification)) convoys.passed(members);
    else if (!convoys.failed(members, verification)) return;
    for (const member of members) this.#conclude(member, runs, verification, { ...merged, branch: head });
  }

  #conclude(waiter: Waiter, runs: Run[], verification: Verification, merged: Change & { branch?: string }): void {
    const { project, landings } = this.#uses;
    const { run } = waiter;
    const after = landingAfter(project, verification);
    const runIds = verification.outcome === 'passed' ? runs.flatMap(({ id }) => (id === run.id ? [] : id)) : [];
    // The earlier note holds what the run said after it was sent back, which the user has yet to read.
    const note = [after.state === 'pending' && run.landing.note, after.note].filter(Boolean).join(' ') || undefined;
    this.#record(waiter, { ...after, note, together: runIds.length > 0 ? { runIds } : undefined });
    // A run that is sent back starts from the merge, where unlanded work below it would look like part of the project.
    const back = this.#below(run).length === 0 && returnForFix(run, verification, merged);
    if (back) landings.sendBack(run.id, { ...back, start: { ...back.start, branch: merged.branch } });
  }

  /** Merges the changes in order. One that overlaps only the others is left to wait for a later convoy. */
  async #merge(convoy: readonly Waiter[]): Promise<{ members: Waiter[]; merged?: Change }> {
    const folder = this.#uses.project.folder();
    const members: Waiter[] = [];
    if (convoy.length === 0) return { members };
    const changesOf = ({ run }: Waiter): Captured[] => [...this.#below(run), run].flatMap(({ change }) => change ?? []);
    // A landing's snapshot includes the ignored files that a change started from. Only a matching tree is reused.
    const include = convoy
      .flatMap(changesOf)
      .flatMap(({ files }) => files.flatMap(({ path, status }) => (status === 'added' ? [] : [path])));
    const snapshot = await folder.snapshot({ include, signal: AbortSignal.any(convoy.map(({ signal }) => signal)) });
    let merged: Change | undefined;
    for (const waiter of convoy) {
      const step = await mergeInOrder(folder, merged?.result ?? snapshot, changesOf(waiter));
      if ('result' in step) {
        merged = { base: merged?.base ?? step.base, result: step.result };
        members.push(waiter);
      } else if (!merged) {
        const note = `It overlaps other edits in ${listSome(step.conflicts)}, so it is verified when you land it.`;
        this.#record(waiter, { state: 'pending', note });
      }
    }
    return { members, merged };
  }

  #below(run: Run): Run[] {
    return this.#uses.journal.builtOn(run).filter(isUnlanded);
  }

  #record(waiter: Waiter, landing: Landing): void {
    if (!waiter.signal.aborted) recordWait(this.#uses.journal, waiter.run.id, landing);
    this.#drop(waiter);
  }

  #drop(waiter: Waiter): void {
    this.#waiting.delete(waiter);
    waiter.done();
  }

  #showIdle(waiters: readonly Waiter[]): void {
    const { journal } = this.#uses;
    for (const { run } of waiters)
      if (isVerifying(journal.run(run.id))) journal.append({ type: 'run_activity', runId: run.id, activity: null });
  }
}

/** Merges changes into a tree, without touching any folder, and returns the step of the last one. */
async function mergeInOrder(
  folder: ProjectFolder,
  onto: Tree,
  changes: readonly Change[],
): Promise<Change | { conflicts: string[] }> {
  let step = { base: onto, result: onto };
  for (const change of changes) {
    const { tree, conflicts } = await folder.merge(step.result, change, { asLanding: true });
    if (conflicts.length > 0) return { conflicts };
    step = { base: step.result, result: tree };
  }
  return step;
}
