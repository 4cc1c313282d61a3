import { randomUUID } from 'node:crypto';
import { type App, expect } from '../e2e/helpers/app.ts';
import { timeFanOut } from './fan-out.ts';
import { type Figure, median } from './figures.ts';
import { PATIENCE_MS, prepareApp, untilWarm } from './session.ts';
import { DEFAULT_CAP, SMALL_PROJECT } from './speed.ts';
import { timeOpening, writeHistories } from './window-history.ts';

const TENFOLD = 10;
const TURNS = 5;

/** A cost at two sizes, of which the second is ten times the work. */
function growth(
  name: (size: string) => string,
  size: number,
  [small, large]: number[],
  unit: Figure['unit'],
): Figure[] {
  return [
    { name: name(size.toLocaleString('en')), value: small, unit },
    { name: name((size * TENFOLD).toLocaleString('en')), value: large, unit },
    { name: 'Growth', value: large / small, unit: '×', target: TENFOLD },
  ];
}

async function timeWarm(files: number, count: number, cap: number): Promise<number> {
  await using app = await prepareApp(files, { maxConcurrent: cap, maxRunsPerTurn: count });
  await app.start();
  await untilWarm(app);
  return (await timeFanOut(app, count)).seconds;
}

export async function moreSubagents(): Promise<Figure[]> {
  const seconds = [await timeWarm(SMALL_PROJECT, 100, 100), await timeWarm(SMALL_PROJECT, 1000, 100)];
  return growth((size) => `${size} subagents`, 100, seconds, 's');
}

export async function moreFiles(): Promise<Figure[]> {
  const seconds = [await timeWarm(10_000, 20, DEFAULT_CAP), await timeWarm(100_000, 20, DEFAULT_CAP)];
  return growth((size) => `${size} files`, 10_000, seconds, 's');
}

/** Times a turn from Enter until the answer is on screen, and checks that the model was sent every message. */
async function timeTurn(app: App, messages: number): Promise<number> {
  const answer = `Answer ${randomUUID()}.`;
  app.server.script = () => answer;
  await app.composer.fill('What does the billing service do when a card is refused?');
  const start = performance.now();
  await app.composer.press('Enter');
  await app.page.waitForFunction((text) => document.body.textContent.includes(text), answer, { timeout: PATIENCE_MS });
  const took = performance.now() - start;
  await expect(app.button('Stop')).toBeHidden({ timeout: PATIENCE_MS });
  expect(app.server.requests.at(-1)?.messages).toHaveLength(messages + 1);
  return took;
}

export async function moreMessages(): Promise<Figure[]> {
  await using app = await prepareApp(SMALL_PROJECT);
  await writeHistories(app, [1000, 10_000]);
  await app.start();
  await untilWarm(app);
  const medians = [];
  for (const messages of [1000, 10_000]) {
    await timeOpening(app, messages);
    const turns = [];
    for (let taken = 0; taken < TURNS; taken++) turns.push(await timeTurn(app, messages + taken * 2));
    medians.push(median(turns));
  }
  return growth((size) => `One more turn after ${size} messages`, 1000, medians, 'ms');
}
