import type { Run } from '../../../src-shared/log/runs';
import { ProblemError } from '../../../src-shared/problem';
import type { DelegationSettings } from '../../../src-shared/settings/settings';
import { plural } from '../../../src-shared/text';
import { awakeNow, awakeTimeout } from '../../common/suspension';
import { Ending } from '../../loop/run';
import type { Journal } from '../conversation/journal';
import type { OpenProject } from '../projects/open-project';
import type { Spent, Used } from './spending';

/** A run is told to sum up when it has used this share of a limit. */
const NEAR = 0.8;

interface Gauge {
  used: number;
  limit: number;
  /** Returns a phrase such as "its step limit of 100 steps (maxSteps)". */
  name(): string;
}

function gauge(used: number, limit: number | null, name: (limit: number) => string): Gauge[] {
  return limit === null ? [] : [{ used, limit, name: () => name(limit) }];
}

function turnGauges(spent: Spent, { budgetTokens, budgetUsd }: DelegationSettings): Gauge[] {
  return [
    ...gauge(spent.tokens, budgetTokens, (limit) => `the turn's budget of ${plural(limit, 'token')} (budgetTokens)`),
    ...gauge(spent.usd, budgetUsd, (limit) => `the turn's budget of $${limit} (budgetUsd)`),
  ];
}

/** Names the limit that keeps a turn from starting this many more runs, if any does. */
export function turnLimitReached(spent: Spent, settings: DelegationSettings, more: number): string | null {
  if (spent.runs + more > settings.maxRunsPerTurn) {
    return `the turn's run limit of ${plural(settings.maxRunsPerTurn, 'run')} (maxRunsPerTurn), of which ${spent.runs} are used`;
  }
  return (
    turnGauges(spent, settings)
      .find(({ used, limit }) => used >= limit)
      ?.name() ?? null
  );
}

/** Refuses the user's Resume or Retry when the turn that would pay for it has spent its budget. */
export function requireBudget({ spending }: Journal, project: OpenProject): void {
  const gauges = turnGauges(spending.of(spending.turnId), project.settings().delegation);
  const spent = gauges.find(({ used, limit }) => used >= limit);
  if (spent)
    throw new ProblemError(
      `Nothing was started, because ${spent.name()} is spent. Raise it, or send a new message and then try again.`,
      'delegation',
    );
}

/**
 * Holds a run to its limits for one stretch of work. A stretch that follows a conflict, a failed verify or a late
 * message goes on from what the run has used already.
 */
export class Budget implements Disposable {
  readonly #journal: Journal;
  readonly #project: OpenProject;
  readonly #run: Run;
  readonly #controller: AbortController;
  readonly #used: Used;
  #clock: { since: number; timer: Disposable } | null = null;
  #pauses = 0;
  #over = false;

  constructor(journal: Journal, project: OpenProject, runId: string, controller: AbortController) {
    this.#journal = journal;
    this.#project = project;
    this.#run = journal.run(runId);
    this.#controller = controller;
    this.#used = journal.spending.usedBy(runId);
    this.#startClock();
  }

  /** Throws when the run has reached a limit. When the run is near one, this tells it once to sum up. */
  check(): void {
    const journal = this.#journal;
    const run = this.#run;
    const { steps } = this.#used;
    const stepGauge = gauge(steps, run.maxSteps, (limit) => `its step limit of ${plural(limit, 'step')} (maxSteps)`);
    const budgets = this.#budgets();
    const reached = [...stepGauge, ...budgets].find(({ used, limit }) => used >= limit);
    if (reached) throw new Ending('failed', `It reached ${reached.name()}.`);
    if (this.#elapsedMs() >= run.timeoutSeconds * 1000) throw this.#timedOut();

    const time = gauge(this.#elapsedMs() / 1000, run.timeoutSeconds, () => this.#timeLimit());
    const near = [...stepGauge, ...budgets, ...time].find(({ used, limit }) => used >= limit * NEAR);
    const limit = near ?? (steps > 0 && steps === run.maxSteps - 1 ? stepGauge[0] : undefined);
    if (!limit || this.#used.warned) return;
    this.#used.warned = true;
    const text = `This run is close to ${limit.name()}. Start nothing new, and sum up now: what is done, what is not, and what you found.`;
    journal.append({ type: 'message', runId: run.id, origin: 'app', text });
  }

  /** Ends the run if a budget is spent. Other runs spend too, so call this just before a request is sent. */
  holdToBudgets(): void {
    const reached = this.#budgets().find(({ used, limit }) => used >= limit);
    if (reached) this.#controller.abort(new Ending('failed', `It reached ${reached.name()}.`));
  }

  async pauseFor<Value>(waiting: Promise<Value>): Promise<Value> {
    this.#pauses++;
    this.#stopClock();
    try {
      return await waiting;
    } finally {
      if (--this.#pauses === 0 && !this.#over) this.#startClock();
    }
  }

  [Symbol.dispose](): void {
    this.#over = true;
    this.#stopClock();
  }

  #budgets(): Gauge[] {
    const { spending } = this.#journal;
    const settings = this.#project.settings().delegation;
    const { tokens, usd } = this.#used;
    return [
      ...gauge(
        tokens,
        settings.runBudgetTokens,
        (limit) => `its budget of ${plural(limit, 'token')} (runBudgetTokens)`,
      ),
      ...gauge(usd, settings.runBudgetUsd, (limit) => `its budget of $${limit} (runBudgetUsd)`),
      ...turnGauges(spending.of(spending.payer(this.#run.id)), settings),
    ];
  }

  #timeLimit(): string {
    return `its time limit of ${plural(this.#run.timeoutSeconds, 'second')} (timeoutSeconds)`;
  }

  #timedOut(): Ending {
    return new Ending('timed_out', `It reached ${this.#timeLimit()}.`);
  }

  #elapsedMs(): number {
    return this.#used.clockMs + (this.#clock ? awakeNow() - this.#clock.since : 0);
  }

  #startClock(): void {
    const expire = (): void => this.#controller.abort(this.#timedOut());
    const timer = awakeTimeout(expire, this.#run.timeoutSeconds * 1000 - this.#used.clockMs);
    this.#clock = { since: awakeNow(), timer };
  }

  #stopClock(): void {
    this.#used.clockMs = Math.round(this.#elapsedMs());
    this.#clock?.timer[Symbol.dispose]();
    this.#clock = null;
  }
}
