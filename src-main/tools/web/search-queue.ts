import pLimit from 'p-limit';
import type { ProblemError } from '../../../src-shared/problem';
import { abortable } from '../../common/abortable';
import { waitUntil } from '../../common/wait-until';
import type { SearchService } from './search-services';

/** Searches are spaced a little wider than the limit, because requests that leave evenly do not arrive evenly. */
const MARGIN = 1.1;
const AFTER_REFUSAL_MS = 1000;

const queues = new Map<string, SearchQueue>();

/** A service limits an account, so all the searches of this process for one account share a queue. */
export function queueOf({ account, spacingMs }: SearchService): SearchQueue {
  const queue = queues.get(account) ?? new SearchQueue(spacingMs);
  queues.set(account, queue);
  return queue;
}

/** Lets searches leave in order, at the pace that their service allows. */
class SearchQueue {
  readonly #oneAtATime = pLimit(1);
  #lastLeft = -Infinity;
  #pausedUntil = 0;
  #waiting = new AbortController();

  constructor(private spacingMs: number) {}

  /** Resolves when the caller may send its search. */
  async admit(callers: AbortSignal): Promise<void> {
    const signal = AbortSignal.any([callers, this.#waiting.signal]);
    const admission = this.#oneAtATime(async () => {
      signal.throwIfAborted();
      await waitUntil(() => Math.max(this.#lastLeft + this.spacingMs * MARGIN, this.#pausedUntil), signal);
      this.#lastLeft = performance.now();
    });
    await abortable(admission, signal);
  }

  /** Brave states its plan's pace in each answer, as `1;w=1, 2000;w=2592000` for one search a second. */
  learn(headers: Headers): void {
    const perSecond = Number(/(\d+);w=1(?!\d)/.exec(headers.get('x-ratelimit-policy') ?? '')?.[1]);
    if (perSecond > 0) this.spacingMs = 1000 / perSecond;
  }

  /** Holds all searches back after a rate limit, and spaces them from then on. */
  slowDown(waitMs: number): void {
    this.#pausedUntil = Math.max(this.#pausedUntil, performance.now() + waitMs);
    this.spacingMs ||= AFTER_REFUSAL_MS;
  }

  /** Fails the waiting searches, since each would get the same answer. A later search tries afresh. */
  refuse(problem: ProblemError): void {
    this.#waiting.abort(problem);
    this.#waiting = new AbortController();
  }
}
