import type { LimitFunction } from 'p-limit';
import { logSwallowed } from './diagnostics';

/** Stops waiting when the signal aborts. The work goes on, because other callers may share it. */
export async function abortable<Value>(work: Promise<Value>, signal: AbortSignal | undefined): Promise<Value> {
  if (!signal) return work;
  const { promise: aborted, reject } = Promise.withResolvers<never>();
  const onAbort = (): void => reject(signal.reason);
  if (signal.aborted) onAbort();
  signal.addEventListener('abort', onAbort);
  try {
    return await Promise.race([aborted, work]);
  } finally {
    signal.removeEventListener('abort', onAbort);
  }
}

/** Like `abortable`, but a resource that is ready only after the abort is disposed of. */
export async function abortableResource<Value extends Disposable | AsyncDisposable>(
  work: Promise<Value>,
  signal: AbortSignal | undefined,
): Promise<Value> {
  try {
    return await abortable(work, signal);
  } catch (error) {
    const discard = async (): Promise<void> => {
      await using late = new AsyncDisposableStack();
      late.use(await work);
    };
    if (signal?.aborted) discard().catch((cause: unknown) => logSwallowed('work that was aborted', cause));
    throw error;
  }
}

/** Runs a job in a queue. An abort ends the wait at once, but a job that has begun is always waited for. */
export async function runQueued<Value>(
  queue: LimitFunction,
  job: () => Promise<Value>,
  signal?: AbortSignal,
): Promise<Value> {
  const [granted, released] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
  void queue(() => {
    granted.resolve();
    return released.promise;
  });
  try {
    await abortable(granted.promise, signal);
    return await job();
  } finally {
    released.resolve();
  }
}
