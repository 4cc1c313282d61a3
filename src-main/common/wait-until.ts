import { setTimeout as delay } from 'node:timers/promises';

/** Waits until `performance.now()` reaches `due()`, which may move later meanwhile. */
export async function waitUntil(due: () => number, signal: AbortSignal): Promise<void> {
  for (;;) {
    const left = due() - performance.now();
    if (left <= 0) return;
    await delay(left, undefined, { signal });
  }
}
