import { setImmediate as yieldToEventLoop } from 'node:timers/promises';

const SLICE_MS = 10;

/** The paced work that has run since the event loop was last yielded to. */
let slice: { endsAt: number; yielded: Promise<void> } | undefined;

/**
 * Runs one blocking step of many, such as the `lstat` of one of a project's files. All callers share a budget of a few
 * milliseconds. Once that is spent, the step waits for the event loop, so that the window stays responsive.
 * A step that does its work after an `await` cannot be timed, so its caller gives `laterMs` as an estimate.
 */
export async function paced<T>(step: () => T | PromiseLike<T>, laterMs = 0): Promise<T> {
  while (slice && performance.now() >= slice.endsAt) await slice.yielded;
  slice ??= { endsAt: performance.now() + SLICE_MS, yielded: yieldToEventLoop().then(() => (slice = undefined)) };
  slice.endsAt -= laterMs;
  return step();
}

/** This many of a loop's steps run between two looks at the clock. */
const STEPS_AT_ONCE = 64;

/** Runs a short step for each item, under the same budget. Waiting once for each would take longer than the steps do. */
export async function pacedEach<T>(items: Iterable<T>, step: (item: T) => unknown): Promise<void> {
  const rest = items[Symbol.iterator]();
  const runSome = (): boolean => {
    for (let count = 0; count < STEPS_AT_ONCE; count++) {
      const next = rest.next();
      if (next.done) return false;
      step(next.value);
    }
    return true;
  };
  while (await paced(runSome));
}
