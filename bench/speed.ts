import type { App } from '../e2e/helpers/app.ts';
import { type FanOut, timeFanOut } from './fan-out.ts';
import { type Figure, median, medianOf, worstOf } from './figures.ts';
import { weighAndStop } from './live.ts';
import { timeWorktreeAdds } from './project.ts';
import { prepareApp, restartWarm, untilWarm } from './session.ts';

export const DEFAULT_CAP = 5;
export const SMALL_PROJECT = 50;
export const LONGEST_BLOCK_MS = 200;
const LARGE_PROJECT = 10_000;
/** Half of the 15.1 s that Claude Code took. */
const WIDE_SECONDS = 7.55;

/** Times the first fan-out in a new home. It is sent at once, so no snapshot and no checkout is ready. */
async function timeCold(app: App, count: number, pool: number): Promise<number> {
  await app.start();
  const { seconds } = await timeFanOut(app, count);
  await untilWarm(app, pool);
  return seconds;
}

function costs(runs: FanOut[], count: number): Figure[] {
  return [
    medianOf(
      'Processor time for each subagent, the window included',
      runs.map((run) => (run.cpuSeconds * 1000) / count),
      'ms',
    ),
    medianOf(
      'Git processes for each subagent, its landing included',
      runs.map(({ git }) => git.length / count),
      '',
    ),
  ];
}

export async function largeProject(repeats: number): Promise<Figure[]> {
  const count = 20;
  await using app = await prepareApp(LARGE_PROJECT);
  const cold = await timeCold(app, count, DEFAULT_CAP);
  const runs = [];
  for (let left = repeats; left > 0; left--) {
    await restartWarm(app, DEFAULT_CAP);
    runs.push(await timeFanOut(app, count));
  }
  await app.quit();
  // Last, because the disk is still busy with these files long after git is done.
  const baselines = [];
  for (let left = repeats; left > 0; left--) baselines.push(await timeWorktreeAdds(app, count));
  const warm = medianOf(
    'Warm',
    runs.map(({ seconds }) => seconds),
    's',
  );
  return [
    medianOf('20 × git worktree add, two at a time', baselines, 's'),
    warm,
    { name: 'Warm, against git worktree add', value: warm.value / median(baselines), unit: '×', target: 0.5 },
    { name: 'Cold', value: cold, unit: 's' },
    ...costs(runs, count),
  ];
}

export async function wideFanOut(repeats: number): Promise<Figure[]> {
  const count = 100;
  await using app = await prepareApp(SMALL_PROJECT, { maxConcurrent: count });
  const cold = await timeCold(app, count, count);
  const runs = [];
  const lives = [];
  for (let left = repeats; left > 0; left--) {
    await restartWarm(app, count);
    runs.push(await timeFanOut(app, count));
    await restartWarm(app, count);
    lives.push(await weighAndStop(app, count));
  }
  return [
    medianOf(
      'Warm',
      runs.map(({ seconds }) => seconds),
      's',
      WIDE_SECONDS,
    ),
    { name: 'Cold', value: cold, unit: 's' },
    medianOf(
      "First subagent's first request",
      runs.map(({ firstRequestMs }) => firstRequestMs),
      'ms',
      100,
    ),
    { name: "A subagent's first request", value: runs[0].firstRequestBytes / 1000, unit: 'KB', target: 8 },
    medianOf(
      'Added memory for each live subagent, with its shell',
      lives.map(({ mibEach }) => mibEach),
      'MiB',
      3,
    ),
    worstOf(
      'Longest block of the main process',
      [...runs, ...lives].map((run) => run.longestBlockMs),
      'ms',
      LONGEST_BLOCK_MS,
    ),
    medianOf(
      'Stop, with all work saved',
      lives.map(({ stopSeconds }) => stopSeconds),
      's',
      1,
    ),
    ...costs(runs, count),
  ];
}

/** The same fan-out with a command that may need a network, so that each run starts its `pasta`. */
export async function connectedFanOut(repeats: number): Promise<Figure[]> {
  const [count, command] = [100, "sh -c 'echo ok'"];
  await using app = await prepareApp(SMALL_PROJECT, { maxConcurrent: count });
  await timeCold(app, count, count);
  const seconds = [];
  const lives = [];
  for (let left = repeats; left > 0; left--) {
    await restartWarm(app, count);
    seconds.push((await timeFanOut(app, count, command)).seconds);
    await restartWarm(app, count);
    lives.push(await weighAndStop(app, count, command));
  }
  const memory = lives.map(({ mibEach }) => mibEach);
  const stops = lives.map(({ stopSeconds }) => stopSeconds);
  return [
    medianOf('Warm', seconds, 's'),
    medianOf('Added memory for each live subagent, with its shell', memory, 'MiB'),
    medianOf('Stop, with all work saved', stops, 's'),
  ];
}
