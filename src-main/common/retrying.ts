import { setTimeout as sleep } from 'node:timers/promises';
import { ProblemError } from '../../src-shared/problem';

/** A failure that may be over by the next try. */
export class PassingProblem extends ProblemError {
  /** How long the server asked Muster to wait before the next try. */
  readonly waitMs: number;

  constructor(message: string, waitMs = 0) {
    super(message);
    this.waitMs = waitMs;
  }
}

export function isPassingStatus(status: number): boolean {
  return [408, 429, 500, 502, 503, 504].includes(status);
}

/** A Retry-After header gives seconds or a date. */
export function retryAfterMs(header: string | null | undefined): number {
  const ms = /^[\d.]+$/.test(header ?? '') ? Number(header) * 1000 : Date.parse(header ?? '') - Date.now();
  return ms > 0 ? ms : 0;
}

interface RetryOptions {
  /** The pauses between the tries. Their number is the number of further tries. */
  pausesMs: readonly number[];
  /** A server that asks for a longer wait is not tried again. */
  longestMs: number;
  signal: AbortSignal;
}

/** Tries again after each `PassingProblem`, and throws the last one. */
export async function retrying<Value>(act: () => Promise<Value>, options: RetryOptions): Promise<Value> {
  const { pausesMs, longestMs, signal } = options;
  for (const pause of pausesMs) {
    try {
      return await act();
    } catch (error) {
      if (!(error instanceof PassingProblem) || error.waitMs > longestMs) throw error;
      await sleep(Math.max(pause, error.waitMs), undefined, { signal }).catch(() => signal.throwIfAborted());
    }
  }
  return act();
}
