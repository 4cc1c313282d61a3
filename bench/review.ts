import assert from 'node:assert/strict';
import { setTimeout as delay } from 'node:timers/promises';
import { type App, expect } from '../e2e/helpers/app.ts';
import { review } from '../e2e/helpers/review-screen.ts';
import { delegation, GOAL, isSubagent, itemsUpTo } from './fan-out.ts';
import { type Figure, medianOf, worstOf } from './figures.ts';
import { watchMain } from './probes.ts';
import { Project } from './project.ts';
import { appOn, PATIENCE_MS, untilWarm } from './session.ts';
import { LONGEST_BLOCK_MS } from './speed.ts';

const CHANGES = 100;
const FILES = 2000;
const KEYS = 60;
const KEY_GAP_MS = 150;
const patient = { timeout: PATIENCE_MS };

/** Each subagent changes two places in each of the twenty files of two folders. */
function commandFor(item: number): string {
  const folders = [2 * item - 2, 2 * item - 1].map(
    (folder) => `packages/p${Math.floor(folder / 25)}/m${folder % 25}/*`,
  );
  return `sed -i '2,4s/combine/merge/; 16s/const/let/' ${folders.join(' ')}`;
}

async function makeChanges(app: App): Promise<void> {
  app.server.script = (request) => {
    if (!isSubagent(request)) return request.step === 0 ? delegation(itemsUpTo(CHANGES)) : 'All are ready.';
    const command = commandFor(Number(request.first.slice(GOAL.length)));
    return request.step === 0 ? { calls: [{ name: 'terminal', args: { command } }] } : 'Changed twenty files.';
  };
  await app.start();
  await app.send('Change every file.');
  await app.page
    .getByRole('button', { name: /^Allow/ })
    .first()
    .click();
  await expect(app.chat).toContainText('All are ready.', patient);
  await expect(app.button('Stop')).toBeHidden();
}

/** Returns the milliseconds from a press to the frame that has lines of another change than was on screen. */
function timeToLines(app: App, press: { button: string } | { key: string }): Promise<number> {
  return app.page.evaluate(
    (what) =>
      new Promise<number>((painted) => {
        const title = (): unknown => document.querySelector('[aria-label="This change"] h2')?.textContent;
        const hasLines = (): boolean =>
          [...document.querySelectorAll('[aria-label=Diffs] diffs-container')].some((file) =>
            file.shadowRoot?.querySelector('[data-line-type=change-addition]'),
          );
        const [before, start] = [title(), performance.now()];
        const look = (): unknown =>
          title() !== before && hasLines()
            ? setTimeout(() => painted(performance.now() - start))
            : requestAnimationFrame(look);
        if ('button' in what) document.querySelector<HTMLElement>(`[aria-label="${what.button}"]`)?.click();
        else
          document.body.dispatchEvent(new KeyboardEvent('keydown', { key: what.key, shiftKey: true, bubbles: true }));
        requestAnimationFrame(look);
      }),
    press,
  );
}

function p95(times: number[]): number {
  return times.toSorted((a, b) => a - b)[Math.ceil(times.length * 0.95) - 1];
}

/** Presses a key at a steady pace, however slow the answers, and returns the 95th percentile from key to frame. */
async function keyToPaint(app: App, key: string): Promise<number> {
  const watch = await app.page.evaluateHandle(() => {
    const [times, listening] = [[] as number[], new AbortController()];
    const painted = (): unknown => times.push(Date.now());
    const onKey = (): unknown =>
      requestAnimationFrame(() => scheduler.postTask(painted, { priority: 'user-blocking' }));
    addEventListener('keydown', onKey, { signal: listening.signal });
    return { times, listening };
  });
  const [sent, presses] = [[] as number[], [] as Promise<void>[]];
  while (sent.length < KEYS) {
    sent.push(Date.now());
    // A key that is still down would count as held, which marks nothing.
    presses.push(app.page.keyboard.down(key), app.page.keyboard.up(key));
    await delay(KEY_GAP_MS);
  }
  await Promise.all(presses);
  await expect.poll(() => watch.evaluate(({ times }) => times.length), patient).toBe(KEYS);
  const painted = await watch.evaluate(({ times, listening }) => (listening.abort(), times));
  return p95(sent.map((at, index) => painted[index] - at));
}

/** Opens the review in a fresh process, and reads with the keys. */
async function read(app: App, stage: string, changesToStep: number): Promise<Record<string, number>> {
  await app.restart();
  await untilWarm(app);
  const { screen, press } = review(app);
  const stopWatching = await watchMain(app);
  const open = await timeToLines(app, { button: 'Review changes' });
  await expect(screen.getByText('0 of 2,000 viewed')).toBeVisible(patient);
  const file = await keyToPaint(app, 'j');
  const line = await keyToPaint(app, 'ArrowDown');
  const steps = [];
  while (steps.length < changesToStep) {
    steps.push(await timeToLines(app, { key: 'J' }));
    await delay(2 * KEY_GAP_MS);
  }
  const block = (await stopWatching()).longestBlockMs;
  await press('Escape');
  const reopen = await timeToLines(app, { button: 'Review changes' });
  const figures = { open, reopen, file, line, block, change: p95(steps) };
  return Object.fromEntries(Object.entries(figures).map(([name, value]) => [`${stage} ${name}`, value]));
}

async function reviewOnce(): Promise<Record<string, number>> {
  using project = new Project(FILES);
  await using app = await appOn(project, { maxConcurrent: CHANGES }, { mode: 'work-along' });
  await makeChanges(app);
  const waiting = await read(app, 'waiting', 20);

  await review(app).press('Escape');
  await app.button('Land all', await app.panel('Changes')).click();
  await expect(app.page.getByText('Nothing waits for review')).toBeVisible(patient);
  const landed = await read(app, 'landed', 0);
  await expect(review(app).header).toContainText('2,000 files');
  const viewed = await keyToPaint(app, 'v');
  await expect(review(app).screen.getByText(`${KEYS} of 2,000 viewed`)).toBeVisible();
  assert.deepEqual([app.pageErrors, app.server.rejected], [[], []]);
  return { ...waiting, ...landed, viewed };
}

export async function fluidReview(repeats: number): Promise<Figure[]> {
  const runs: Record<string, number>[] = [];
  for (let left = repeats; left > 0; left--) runs.push(await reviewOnce());
  const all = (key: string): number[] => runs.map((run) => run[key]);
  const common = (stage: string, words: string): Figure[] => [
    medianOf(`${words}: first opening, to the first lines`, all(`${stage} open`), 'ms', 1000),
    medianOf(`${words}: opening again`, all(`${stage} reopen`), 'ms', 500),
    medianOf(`${words}: next file, key to paint at p95`, all(`${stage} file`), 'ms', 100),
    medianOf(`${words}: next line, key to paint at p95`, all(`${stage} line`), 'ms', 50),
    worstOf(`${words}: longest block of the main process`, all(`${stage} block`), 'ms', LONGEST_BLOCK_MS),
  ];
  return [
    ...common('waiting', '100 changes waiting'),
    medianOf('100 changes waiting: next change, to its lines at p95', all('waiting change'), 'ms', 200),
    ...common('landed', '2,000 files in one scroll'),
    medianOf('2,000 files in one scroll: viewed, key to paint at p95', all('viewed'), 'ms', 100),
  ];
}
