import type { LogEvent } from '../../../src-shared/log/events';
import { tokensOf, type Usage } from '../../../src-shared/log/messages';
import type { RunSpec } from '../../../src-shared/log/runs';

export interface Spent {
  runs: number;
  tokens: number;
  /** This counts only the requests whose price is known. */
  usd: number;
}

/** What a run has used of its own limits. The count is reset only when its parent or the user resumes it. */
export interface Used {
  steps: number;
  tokens: number;
  usd: number;
  /** The run's `Budget` keeps this time up to date, and it is logged when the run ends. */
  clockMs: number;
  /** Whether the run has been told to sum up. */
  warned: boolean;
}

/** What each turn's whole tree of subagents has spent. A resumed run spends from the turn in which it was resumed. */
export class Spending {
  /** The latest turn. */
  turnId = '';
  readonly #turnOfRun = new Map<string, string>();
  readonly #spent = new Map<string, Spent>();
  readonly #used = new Map<string, Used>();
  /** The contests whose judge has been counted, but has not been queued yet. */
  readonly #judgesDue = new Set<string>();

  /** Returns the turn that pays for this run, or for the main agent's next delegation. */
  payer(runId: string | null): string {
    return (runId === null ? undefined : this.#turnOfRun.get(runId)) ?? this.turnId;
  }

  of(turnId: string): Spent {
    const spent = this.#spent.get(turnId) ?? { runs: 0, tokens: 0, usd: 0 };
    this.#spent.set(turnId, spent);
    return spent;
  }

  usedBy(runId: string): Used {
    const used = this.#used.get(runId) ?? { steps: 0, tokens: 0, usd: 0, clockMs: 0, warned: false };
    this.#used.set(runId, used);
    return used;
  }

  fold(event: LogEvent): void {
    if (event.type === 'turn_started') this.turnId = event.turnId;
    else if (event.type === 'run_queued') this.#queue(event.spec);
    else if (event.type === 'run_resumed' && event.report) this.#count(event.runId, this.turnId, 1);
    else if (event.type === 'run_ended' && event.clockMs) this.usedBy(event.runId).clockMs = event.clockMs;
    else if (event.type === 'reply') this.#charge(event.runId, event.reply.usage, 1);
    else if (event.type === 'compacted' || event.type === 'charged') this.#charge(event.runId, event.usage, 0);
  }

  /** A judge is counted with its attempts, so that other runs cannot take its place under the limit meanwhile. */
  #queue({ id, turnId, group }: RunSpec): void {
    let runs = 1;
    if (group?.kind === 'judge' && this.#judgesDue.delete(group.id)) runs = 0;
    if (group?.kind === 'attempts' && !this.#judgesDue.has(group.id)) {
      this.#judgesDue.add(group.id);
      runs = 2;
    }
    this.#count(id, turnId, runs);
  }

  #count(runId: string, turnId: string, runs: number): void {
    this.#turnOfRun.set(runId, turnId);
    this.#used.delete(runId);
    this.of(turnId).runs += runs;
  }

  #charge(runId: string | null, usage: Usage, steps: number): void {
    if (runId === null) return;
    const used = this.usedBy(runId);
    used.steps += steps;
    for (const spent of [used, this.of(this.payer(runId))]) {
      spent.tokens += tokensOf(usage);
      spent.usd += usage.costUsd ?? 0;
    }
  }
}
