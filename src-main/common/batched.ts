/**
 * Makes callers share the runs of a job. Each caller gets a run that begins after its call, and runs never overlap, so
 * all who call during one run share the next.
 */
export function batched<Value>(job: () => Promise<Value>): () => Promise<Value> {
  let running: Promise<unknown> = Promise.resolve();
  let next: Promise<Value> | undefined;
  const begin = (): Promise<Value> => {
    next = undefined;
    return job();
  };
  return () => {
    if (!next) running = next = running.then(begin, begin);
    return next;
  };
}
