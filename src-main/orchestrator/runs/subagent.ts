import type { Start } from '../../../src-shared/log/events';
import { isGivenUp, type Run } from '../../../src-shared/log/runs';
import { messageOf, ProblemError } from '../../../src-shared/problem';
import { abortable } from '../../common/abortable';
import { hasUnread, lastText } from '../../loop/history';
import { Ending } from '../../loop/run';
import { landsByItself } from '../landings/landing-policy';
import { converse } from '../runners/loop-runner';
import type { Team } from '../team';
import { modelToStartOn } from './current-model';
import { requireDependencies, startOf } from './dependencies';
import { Seat } from './permits';
import { saveRework } from './rework';
import type { Launch, Outcome } from './scheduler';
import { checkOutput } from './structured-output';
import { subagentBackend } from './work/backends';
import { Workspace } from './work/run-workspace';

/** A subagent's life: wait for its dependencies and a slot, work, and land. It resolves when all that it held is released. */
export async function runSubagent(
  team: Team,
  runId: string,
  launch: Launch,
  controller: AbortController,
): Promise<Outcome> {
  const { journal, scheduler, landings, services } = team;
  const { signal } = controller;
  const before = journal.run(runId);
  const since = journal.eventsOf(runId).length;
  using seat = new Seat(services.slots, signal);
  let summary = '';
  let next: Launch | null = launch;

  try {
    saveRework(journal, runId, launch.rework);
    if (before.spans.length === 0 && before.after.length > 0) {
      await abortable(scheduler.settled(before.after), signal);
      requireDependencies(journal, before);
    }
    await seat.take();
    const { backend, network } = subagentBackend(team);
    const isolation = before.tools.includes('terminal') ? await services.terminals.isolation(backend, network) : null;
    signal.throwIfAborted();
    const model = modelToStartOn(team, before);
    journal.append({ type: 'run_started', runId, isolation, ...(model !== before.model && { model }) });

    while (next) {
      const answer = await work(team, journal.run(runId), next, seat, controller);
      // What it says about a conflict or a failed check is no summary of its task.
      summary = next.rework ? summary || before.summary : answer;
      const lands: boolean =
        next.rework !== undefined ||
        (before.group?.kind !== 'attempts' && !isGivenUp(before) && landsByItself(team, before));
      signal.throwIfAborted();
      const rework: Start | undefined = lands ? await landings.landOwn(runId, answer, signal) : undefined;
      saveRework(journal, runId, rework);
      // A message may have come while it was landing.
      next = rework ? { rework } : hasUnread(journal.eventsOf(runId)) ? {} : null;
    }
    return { state: 'completed', reason: null, summary };
  } catch (error) {
    const partial = next?.rework ? summary : lastText(journal.eventsOf(runId).slice(since));
    return failure(team, before, signal.aborted ? signal.reason : error, partial || before.summary);
  }
}

async function work(team: Team, run: Run, launch: Launch, seat: Seat, controller: AbortController): Promise<string> {
  const start = startOf(team, run, launch);
  const workspace = new Workspace(team, run.id, start, controller.signal);
  const fail = (error: unknown): void => controller.abort(error);
  // The first request does not wait for the folder. With none ready in the pool, the first tool call takes one.
  void workspace.prepare().catch(fail);
  team.workspaces.set(run.id, workspace);
  try {
    const answer = await converse(team, run, workspace, seat, controller);
    if (start && (await abortable(start, controller.signal)).conflicts.length > 0) await workspace.acceptMerge();
    return answer;
  } finally {
    if (run.tools.includes('subagent')) {
      // Its own processes do not wait for its children to save their work. Closing reports a failure to end them.
      const ending = Promise.allSettled([workspace.endProcesses()]);
      await team.scheduler.stopAll(new Ending('aborted', 'Its parent ended.'), run.id);
      await ending;
      await team.landings.idle(run.id);
    }
    team.workspaces.delete(run.id);
    await workspace.close();
  }
}

function failure(team: Team, run: Run, error: unknown, partial: string): Outcome {
  const state = error instanceof Ending ? error.state : 'failed';
  const code = error instanceof Ending || error instanceof ProblemError ? error.code : undefined;
  if (!run.sealedFiles) return { state, code, reason: messageOf(error), summary: partial };

  const checked = checkOutput(run.outputSchema ?? {}, partial);
  const summary = 'json' in checked ? checked.json : '';
  if (error instanceof Ending) return { state, code, reason: error.message, summary };
  // A provider's error can quote the request, and with it the untrusted text.
  team.journal.warn(run.id, messageOf(error));
  return { state, code, reason: 'It failed. It is sealed, so only the user is shown why.', summary };
}
