import assert from 'node:assert/strict';
import { setTimeout as delay } from 'node:timers/promises';
import { type App, expect } from '../e2e/helpers/app.ts';
import { delegation, isSubagent, itemsUpTo, subagentStep } from './fan-out.ts';
import { type Figure, medianOf, worstOf } from './figures.ts';
import { cpuSeconds, liveSandboxes, watchMain } from './probes.ts';
import { PATIENCE_MS, prepareApp, untilWarm } from './session.ts';
import { SMALL_PROJECT, LONGEST_BLOCK_MS } from './speed.ts';
import { timeOpening, writeHistories } from './window-history.ts';

const SUBAGENTS = 100;
const KEY_GAP_MS = 70;
const KEYS = 150;
/** Twenty pieces a second, for longer than any run lasts. */
const STREAM = {
  raw: Array.from({ length: 20_000 }, () => ({ choices: [{ index: 0, delta: { content: 'and so on, ' } }] })),
  chunkDelayMs: 50,
};

/** Types at a steady pace, however slow the answers, and returns the 95th percentile from each key to its frame. */
export async function typeWhile(app: App, goOn: (keys: number) => boolean): Promise<number> {
  await app.composer.focus();
  const frames = await app.composer.evaluateHandle((box) => {
    const times: number[] = [];
    const painted = (): unknown => times.push(Date.now());
    box.addEventListener('input', () =>
      requestAnimationFrame(() => scheduler.postTask(painted, { priority: 'user-blocking' })),
    );
    return times;
  });
  const sent = [];
  const keys = [];
  do {
    sent.push(Date.now());
    keys.push(app.page.keyboard.down('a'));
    await delay(KEY_GAP_MS);
  } while (goOn(sent.length));
  await Promise.all([...keys, app.page.keyboard.up('a')]);
  await expect.poll(() => frames.evaluate(({ length }) => length)).toBe(sent.length);
  const painted = await frames.jsonValue();
  const waits = sent.map((at, index) => painted[index] - at).toSorted((a, b) => a - b);
  return waits[Math.ceil(waits.length * 0.95) - 1];
}

async function streamAndStop(): Promise<Record<string, number>> {
  await using app = await prepareApp(SMALL_PROJECT, { maxConcurrent: SUBAGENTS });
  await writeHistories(app, [1000]);
  await app.start();
  await timeOpening(app, 1000);
  await untilWarm(app);
  const idleKeys = await typeWhile(app, (keys) => keys < KEYS / 3);

  let streaming = 0;
  app.server.script = (request) => {
    if (!isSubagent(request)) return delegation(itemsUpTo(SUBAGENTS));
    if (request.step < 2) return subagentStep(request);
    streaming++;
    return STREAM;
  };
  let stopWatching = await watchMain(app);
  await app.send('Write the notes.');
  const deadline = Date.now() + PATIENCE_MS;
  const startKeys = await typeWhile(app, () => streaming < SUBAGENTS && Date.now() < deadline);
  const startBlock = (await stopWatching()).longestBlockMs;

  await expect(app.page.getByRole('tabpanel', { name: 'Subagents' })).toBeVisible();
  stopWatching = await watchMain(app);
  const [cpu, began] = [cpuSeconds(app), Date.now()];
  const keys = await typeWhile(app, (count) => count < KEYS);
  const cores = ((cpuSeconds(app) - cpu) * 1000) / (Date.now() - began);
  assert.equal(app.server.open, SUBAGENTS, 'Not every subagent was streaming.');
  const block = (await stopWatching()).longestBlockMs;

  stopWatching = await watchMain(app);
  const stop = await app.button('Stop').evaluate(
    (button: HTMLElement) =>
      new Promise<number>((stopped) => {
        const start = performance.now();
        const done = (): void => stopped((performance.now() - start) / 1000);
        // Asking in every frame would have the window drawn sixty times a second.
        const observer = new MutationObserver(() => button.isConnected || requestAnimationFrame(done));
        observer.observe(document.body, { childList: true, subtree: true });
        button.click();
      }),
  );
  const stopBlock = (await stopWatching()).longestBlockMs;
  assert.deepEqual([liveSandboxes(app), app.server.open, app.server.rejected], [0, 0, []]);
  return { idleKeys, startKeys, keys, cores, startBlock, block, stopBlock, stop };
}

export async function fluidWindow(repeats: number): Promise<Figure[]> {
  const runs: Record<string, number>[] = [];
  for (let left = repeats; left > 0; left--) runs.push(await streamAndStop());
  const all = (key: string): number[] => runs.map((run) => run[key]);
  return [
    medianOf('Key to paint at p95, with nothing running', all('idleKeys'), 'ms'),
    medianOf('Key to paint at p95, while they start', all('startKeys'), 'ms'),
    medianOf('Key to paint at p95, while they stream', all('keys'), 'ms', 50),
    medianOf('Cores in use while they stream', all('cores'), ''),
    worstOf('Longest block of the main process, while they start', all('startBlock'), 'ms', LONGEST_BLOCK_MS),
    worstOf('Longest block of the main process, while they stream', all('block'), 'ms', LONGEST_BLOCK_MS),
    worstOf('Longest block of the main process, while they stop', all('stopBlock'), 'ms', LONGEST_BLOCK_MS),
    medianOf('Stop, until its button has gone', all('stop'), 's', 1),
  ];
}

export async function longConversation(repeats: number): Promise<Figure[]> {
  await using app = await prepareApp(SMALL_PROJECT);
  await writeHistories(app, [1000, 10_000]);
  const runs: { ms: number; block: number }[][] = [[], []];
  for (let left = repeats; left > 0; left--) {
    for (const [index, messages] of [1000, 10_000].entries()) {
      await app.restart();
      await untilWarm(app);
      const stopWatching = await watchMain(app);
      const ms = await timeOpening(app, messages);
      runs[index].push({ ms, block: (await stopWatching()).longestBlockMs });
    }
  }
  const short = medianOf(
    '1,000 messages',
    runs[0].map(({ ms }) => ms),
    'ms',
  );
  const long = medianOf(
    '10,000 messages',
    runs[1].map(({ ms }) => ms),
    'ms',
  );
  return [
    short,
    long,
    { name: 'Ten times the messages, against the shorter', value: long.value / short.value, unit: '×', target: 10 },
    worstOf(
      'Longest block of the main process, with 10,000',
      runs[1].map(({ block }) => block),
      'ms',
    ),
  ];
}
