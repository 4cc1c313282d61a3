import type { App } from '../e2e/helpers/app.ts';
import { type FanOut, timeNewHome, timeOpenProject } from './fan-out.ts';
import { type Figure, medianOf, secondsOf, worstOf } from './figures.ts';
import { type Live, weighAndStop } from './live.ts';
import { clearAndQuit, prepareApp, untilWarm } from './session.ts';

export const DEFAULT_CAP = 5;
export const SMALL_PROJECT = 50;
export const LONGEST_BLOCK_MS = 200;
const WIDE_SECONDS = 7.55;

export function costs(runs: FanOut[], count: number): Figure[] {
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

async function weighOpenProject(app: App, count: number, command?: string): Promise<Live> {
  await app.start();
  await untilWarm(app);
  const live = await weighAndStop(app, count, command);
  await clearAndQuit(app);
  return live;
}

export async function wideFanOut(repeats: number): Promise<Figure[]> {
  const count = 100;
  await using app = await prepareApp(SMALL_PROJECT, { maxConcurrent: count });
  const cold = await timeNewHome(app, count);
  const runs = [];
  const lives = [];
  for (let left = repeats; left > 0; left--) {
    runs.push(await timeOpenProject(app, count));
    lives.push(await weighOpenProject(app, count));
  }
  return [
    secondsOf('In an open project', runs, WIDE_SECONDS),
    secondsOf('In a new home', [cold]),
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
  const seconds = [];
  const lives = [];
  for (let left = repeats; left > 0; left--) {
    seconds.push((await timeOpenProject(app, count, command)).seconds);
    lives.push(await weighOpenProject(app, count, command));
  }
  const memory = lives.map(({ mibEach }) => mibEach);
  const stops = lives.map(({ stopSeconds }) => stopSeconds);
  return [
    medianOf('In an open project', seconds, 's'),
    medianOf('Added memory for each live subagent, with its shell', memory, 'MiB'),
    medianOf('Stop, with all work saved', stops, 's'),
  ];
}
