import assert from 'node:assert/strict';
import { type App, expect } from '../e2e/helpers/app.ts';
import { gate } from '../e2e/model-server/server.ts';
import { delegation, isSubagent, itemsUpTo, subagentStep } from './fan-out.ts';
import { liveSandboxes, memoryMiB, watchMain } from './probes.ts';
import { loggedEvents, PATIENCE_MS } from './session.ts';

export interface Live {
  mibEach: number;
  /** From the click until the last run has ended, with its processes gone and its work saved. */
  stopSeconds: number;
  longestBlockMs: number;
}

/** Holds every subagent at its last step, with its shell open and a file written. Then it weighs the app, and stops them. */
export async function weighAndStop(app: App, count: number, command?: string): Promise<Live> {
  const summaries = gate();
  let held = 0;
  app.server.script = (request) => {
    if (!isSubagent(request)) return delegation(itemsUpTo(count));
    if (request.step < 2) return subagentStep(request, command);
    held++;
    return { text: 'Nearly done.', hold: summaries.promise };
  };
  try {
    const before = memoryMiB(app);
    await app.send(`Write ${count} notes.`);
    await expect.poll(() => held, { timeout: PATIENCE_MS }).toBe(count);
    // Each run has one for its shell, and one that holds its mounts and network.
    assert.equal(liveSandboxes(app), 2 * count);
    const mibEach = (memoryMiB(app) - before) / count;

    const stop = app.button('Stop');
    const stopWatching = await watchMain(app);
    const clickedAt = await stop.evaluate((button: HTMLElement) => (button.click(), Date.now()));
    await expect(stop).toBeHidden({ timeout: PATIENCE_MS });
    const { longestBlockMs } = await stopWatching();
    assert.equal(liveSandboxes(app), 0);
    const events = await loggedEvents(app);
    const ends = events.filter((event) => event.type === 'run_ended' && event.state === 'aborted');
    assert.equal(ends.length, count);
    assert.equal(events.filter(({ type }) => type === 'run_captured').length, count);
    return { mibEach, stopSeconds: (ends[count - 1].at - clickedAt) / 1000, longestBlockMs };
  } finally {
    summaries.open();
  }
}
