import type { EventBody, EventOf } from '../../../src-shared/log/events';
import { withUnjudged } from '../../../src-shared/log/resuming';
import { isActive, type Run } from '../../../src-shared/log/runs';
import { ProblemError } from '../../../src-shared/problem';
import { cutMiddle } from '../../../src-shared/text';
import type { Journal } from '../conversation/journal';
import type { Landings } from '../landings/landings';
import type { OpenProject } from '../projects/open-project';
import { giveTask, hasTask, restart } from './briefing';
import { requireBudget } from './budgets';
import type { Contests } from './contests';
import { idsOf } from './delivery';
import { nameOf } from './dependencies';
import { formatList } from './reports';
import { followsParent, interruptedWith, planResume, type ResumePlan } from './resume-plan';
import type { Scheduler } from './scheduler';

/** The agents above a run are told this much of a message to it. */
const LONGEST_QUOTE = 2000;

interface Uses {
  journal: Journal;
  project: OpenProject;
  scheduler: Scheduler;
  landings: Landings;
  contests: Contests;
}

/** Sends messages to runs, and resumes those that have ended. */
export class Steering {
  readonly #uses: Uses;

  constructor(uses: Uses) {
    this.#uses = uses;
  }

  /** Steers a live run, which reads the message before its next step, or resumes an ended one with it. */
  send(
    runId: string,
    origin: 'user' | 'parent',
    text: string,
    more: Pick<EventOf<'message'>, 'expansion' | 'comments'> = {},
  ): void {
    const { journal, project, scheduler, landings, contests } = this.#uses;
    const run = journal.run(runId);
    if (!isActive(run)) {
      project.requireDelegation();
      landings.requireIdle(run);
    }
    if (origin === 'parent' && isReworking(journal, runId)) {
      throw new ProblemError(`Run ${runId} is mending its landing. Resume it with your message when it has ended.`);
    }
    if (!hasTask(journal, runId)) giveTask(journal, run);
    journal.appendAll([
      { type: 'message', runId, origin, text, ...more },
      ...(origin === 'user' ? noticesOf(run, text) : []),
    ]);
    if (isActive(run)) return;
    const plan = planResume(this.#uses, run.state === 'completed' ? [] : [run]);
    if (contests.isOpen(run)) contests.resumeJudging(run);
    scheduler.resume(runId);
    this.#carryOut({ ...plan, runs: plan.runs.filter(({ id }) => id !== runId) });
  }

  /** Resumes one run, with its dependencies and its dependents. Returns all the runs whose reports will follow. */
  resumeRun(runId: string, requireRoom?: (runs: number) => void): string[] {
    const plan = planResume(this.#uses, [this.#uses.journal.run(runId)]);
    requireRoom?.(plan.runs.length + plan.contests.length);
    this.#carryOut(plan);
    return [...new Set([runId, ...idsOf(plan.runs)])];
  }

  /** Handles the user's Resume. After a quit or a crash it resumes the whole batch. */
  resumeBatch(runIds: readonly string[]): void {
    const { journal, project } = this.#uses;
    requireBudget(journal, project);
    const named = runIds.map((id) => journal.run(id));
    const others = new Set(named.flatMap((run) => interruptedWith(journal, run)));
    this.#carryOut(planResume(this.#uses, named, [...others]));
  }

  /** Resumes the children that were cut short with a run, now that the run is at work again. */
  resumeChildren(runId: string): void {
    const { journal } = this.#uses;
    const children = journal.runsWhere(({ parentId, delivered }) => parentId === runId && !delivered);
    if (children.length === 0 || isReworking(journal, runId)) return;
    // A child with an activity is being landed by the user.
    const plan = planResume(
      this.#uses,
      [],
      withUnjudged(children, (run) => followsParent(run) && run.activity === null),
    );
    if (plan.runs.length + plan.contests.length === 0) return;
    this.#carryOut(plan);
    const text = `From the app: your unfinished subagents have been resumed with you, so do not start them again. Their reports will come by themselves.\n${formatList(plan.runs.map(({ id }) => journal.run(id)))}`;
    journal.append({ type: 'message', runId, origin: 'notice', text });
  }

  /** Queues all the runs with no wait in between, so that each dependent finds the runs that it must wait for. */
  #carryOut(plan: ResumePlan): void {
    const { journal, project, scheduler, landings, contests } = this.#uses;
    project.requireDelegation();
    for (const run of plan.runs) landings.requireIdle(run);
    for (const run of plan.contests) contests.resumeJudging(run);
    for (const run of plan.runs) restart(journal, scheduler, run);
  }
}

/** Tells the main agent and the run's parent what the user asked for, so that neither takes it for a mistake. */
function noticesOf(run: Run, words: string): EventBody[] {
  const text = `From the app: the user wrote directly to run ${nameOf(run)}, which acts on this itself: ${JSON.stringify(cutMiddle(words, LONGEST_QUOTE))}`;
  return [...new Set([null, run.parentId])].map((runId) => ({
    type: 'message',
    runId,
    origin: 'notice',
    topic: 'steered',
    text,
  }));
}

/** A run that is fixing its landing lands without another review, so only the user may steer it. */
function isReworking(journal: Journal, runId: string): boolean {
  const last = journal.eventsOf(runId).findLast(({ type }) => type === 'landing_returned' || type === 'run_ended');
  return last?.type === 'landing_returned';
}
