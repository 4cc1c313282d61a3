import { EventEmitter } from 'node:events';
import { abortable } from './abortable';

/*
 * Ctrl+Z on the command line suspends the work of the whole process. The process itself stays awake, because a frozen
 * one could hold the database against the window, and would stay frozen if its launcher were killed.
 */

const changes = new EventEmitter<{ change: [suspended: boolean] }>().setMaxListeners(0);
let current: { since: number; over: PromiseWithResolvers<void> } | null = null;
let suspendedMs = 0;

export function setSuspended(suspended: boolean): void {
  if (suspended === (current !== null)) return;
  if (current) suspendedMs += performance.now() - current.since;
  current?.over.resolve();
  current = suspended ? { since: performance.now(), over: Promise.withResolvers() } : null;
  changes.emit('change', suspended);
}

/** Calls back at each change, and at once if work is suspended now. */
export function watchSuspension(listener: (suspended: boolean) => void): Disposable {
  changes.on('change', listener);
  if (current) listener(true);
  return { [Symbol.dispose]: () => void changes.off('change', listener) };
}

/** Resolves when work may go on, or when the signal aborts. */
export async function untilAwake(signal?: AbortSignal): Promise<void> {
  while (current && !signal?.aborted) await Promise.allSettled([abortable(current.over.promise, signal)]);
}

/** Works like `performance.now`, on a clock that stands still while work is suspended. */
export function awakeNow(): number {
  return (current?.since ?? performance.now()) - suspendedMs;
}

/** Works like `setTimeout`, but does not count the time for which work is suspended. */
export function awakeTimeout(expire: () => void, ms: number): Disposable {
  const due = awakeNow() + ms;
  let timer: NodeJS.Timeout | undefined;
  const set = (suspended: boolean): void => {
    clearTimeout(timer);
    if (!suspended) timer = setTimeout(fire, Math.max(0, due - awakeNow()));
  };
  const cancel = (): void => {
    clearTimeout(timer);
    changes.off('change', set);
  };
  const fire = (): void => {
    cancel();
    expire();
  };
  changes.on('change', set);
  set(current !== null);
  return { [Symbol.dispose]: cancel };
}
