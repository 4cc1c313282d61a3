import type { Start } from '../../../src-shared/log/events';
import { isGivenUp, isUnlanded, type Run } from '../../../src-shared/log/runs';
import { messageOf, ProblemError } from '../../../src-shared/problem';
import { abortable } from '../../common/abortable';
import { paced } from '../../common/pacing';
import { hasUnread, lastText } from '../../loop/history';
import { Ending } from '../../loop/run';
import type { Journal } from '../conversation/journal';
import type { Landings } from '../landings/landings';
import type { Runner } from '../runners/runner';
import { Budget } from './budgets';
import { requireDependencies, startOf } from './dependencies';
import { wholeSummary } from './follow-ups';
import type { Permit } from './permits';
import { Placement, type PlacementUses } from './placement';
import { workWherePossible } from './relocation';
import { saveRework } from './rework';
import type { Launch, Outcome, Scheduler } from './scheduler';
import { checkOutput } from './structured-output';
import type { RunWorkspace } from './work/run-workspace';
import type { Workspaces } from './work/workspaces';

interface Uses extends PlacementUses {
  workspaces: Workspaces;
  scheduler: Scheduler;
  landings: Landings;
  runners: { loop: Runner; outside: Runner };
}

/** Takes each subagent from the queue to its landing. The scheduler calls it once for each start of a run. */
export class Subagents {
  readonly #uses: Uses;

  constructor(uses: Uses) {
    this.#uses = uses;
  }

  /** Waits for the dependencies and a permit, works, and lands. Resolves when all that the run held is released. */
  async run(runId: string, launch: Launch, controller: AbortController): Promise<Outcome> {
    const { journal, workspaces, scheduler, landings, modelChoice } = this.#uses;
    const { signal } = controller;
    const before = journal.run(runId);
    const since = journal.eventsOf(runId).length;
    using placement = new Placement(this.#uses, runId, signal);
    const { permit } = placement;
    const work = (from: Launch, own: AbortController): Promise<string> =>
      this.#work(journal.run(runId), from, placement, own);
    let summary = '';
    let next: Launch | null = launch;

    try {
      saveRework(journal, runId, launch.rework);
      if (before.spans.length === 0 && before.after.length > 0) {
        await abortable(scheduler.settled(before.after), signal);
        requireDependencies(journal, before);
      }
      await placement.take();
      // Runs start one at a time. With 100, that brought the first request forward from 280 ms to under 140 ms.
      await paced(() => signal.throwIfAborted(), 10);
      const where = await placement.describe();
      signal.throwIfAborted();
      const model = modelChoice.toStartOn(before);
      journal.append({ type: 'run_started', runId, ...where, ...(model !== before.model && { model }) });

      while (next) {
        const answer: string = await workWherePossible({ journal, runId, placement, controller, work }, next);
        // What a run says about a conflict or a failed check is not a summary of its task.
        summary = wholeSummary(before, journal.eventsOf(runId)) ?? (next.rework ? summary || before.summary : answer);
        const lands: boolean =
          next.rework !== undefined ||
          (before.group?.kind !== 'attempts' && !isGivenUp(before) && workspaces.landsByItself(before));
        signal.throwIfAborted();
        // The merge queue can take minutes, which another run can use.
        const waits: boolean = lands && isUnlanded(journal.run(runId));
        if (waits) permit.release();
        const rework: Start | undefined = waits ? await landings.landOwn(runId, answer, signal) : undefined;
        saveRework(journal, runId, rework);
        // A message may have come while the run was landing.
        next = rework ? { rework } : hasUnread(journal.eventsOf(runId)) ? {} : null;
        if (next && waits) await permit.take(true);
      }
      return { state: 'completed', reason: null, summary };
    } catch (error) {
      const events = journal.eventsOf(runId);
      const partial = wholeSummary(before, events) ?? (next?.rework ? summary : lastText(events.slice(since)));
      return failure(journal, before, signal.aborted ? signal.reason : error, partial || before.summary);
    }
  }

  async #work(run: Run, launch: Launch, { permit, machine }: Placement, controller: AbortController): Promise<string> {
    const { workspaces, scheduler, landings } = this.#uses;
    const start = startOf(this.#uses, run, launch);
    const workspace = workspaces.open(
      run.id,
      start,
      controller.signal,
      machine && { machine, onLost: (reason) => controller.abort(reason) },
    );
    // The first request does not wait for a worktree. If the pool has none ready, the first tool call takes one.
    void workspace.prepare().catch((error: unknown) => controller.abort(error));
    try {
      const answer = await this.#callRunner(run, workspace, permit, controller);
      if (start && (await abortable(start, controller.signal)).conflicts.length > 0) await workspace.acceptMerge();
      return answer;
    } finally {
      if (run.tools.includes('subagent')) {
        // The run's processes end without waiting for its children to save their work. Closing reports any failure.
        const ending = Promise.allSettled([workspace.endProcesses()]);
        await scheduler.stopAll(new Ending('aborted', 'Its parent ended.'), run.id);
        await ending;
        await landings.idle(run.id);
      }
      await workspaces.close(run.id);
    }
  }

  async #callRunner(spec: Run, workspace: RunWorkspace, permit: Permit, controller: AbortController): Promise<string> {
    const { journal, project, models, runners } = this.#uses;
    const runner = models.outside(spec.model) ? runners.outside : runners.loop;
    using budget = new Budget(journal, project, spec.id, controller);
    return await runner.run({
      spec,
      workspace,
      transcript: journal.transcript(spec.id),
      signal: controller.signal,
      budget,
      idle: (waiting) => budget.pauseFor(permit.giveUpFor(waiting)),
    });
  }
}

function failure(journal: Journal, run: Run, error: unknown, partial: string): Outcome {
  const state = error instanceof Ending ? error.state : 'failed';
  const code = error instanceof Ending || error instanceof ProblemError ? error.code : undefined;
  if (!run.sealedFiles) return { state, code, reason: messageOf(error), summary: partial };

  const checked = checkOutput(run.outputSchema ?? {}, partial);
  const summary = 'json' in checked ? checked.json : '';
  if (error instanceof Ending) return { state, code, reason: error.message, summary };
  // A provider's error can quote the request, and with it the untrusted text.
  journal.warn(run.id, messageOf(error));
  return { state, code, reason: 'It failed. It is sealed, so only the user is shown why.', summary };
}
