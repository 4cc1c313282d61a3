import pLimit from 'p-limit';

/**
 * Makes callers share the runs of a job. Each caller gets a run that begins after its call, and runs never overlap, so
 * all who call during one run share the next.
 */
export function batched<Value>(job: () => Promise<Value>): () => Promise<Value> {
  const queue = pLimit(1);
  let next: Promise<Value> | undefined;
  const begin = (): Promise<Value> => {
    next = undefined;
    return job();
  };
  return () => (next ??= queue(begin));
}
