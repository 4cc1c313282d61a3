import assert from 'node:assert/strict';
import { expect } from '../e2e/helpers/app.ts';
import { gate } from '../e2e/model-server/server.ts';
import {
  checkWork,
  delegation,
  type FanOut,
  isSubagent,
  itemsUpTo,
  noteOf,
  subagentStep,
  timeNewHome,
  timeOpenProject,
} from './fan-out.ts';
import { against, type Figure, medianOf, secondsOf } from './figures.ts';
import { diskMiB } from './probes.ts';
import { flushDisk, Project, timeWorktreeAdds } from './project.ts';
import { appOn, PATIENCE_MS, untilWarm } from './session.ts';
import { costs } from './speed.ts';

export const LARGE_PROJECT = 10_000;

/** The app begins its first snapshot before the model delegates, so a new home is also given with that time counted. */
export function fromTyping(runs: FanOut[], baseline: Figure): Figure {
  const samples = runs.map(({ seconds, headStartSeconds }) => (seconds + headStartSeconds) / baseline.value);
  return medianOf('  the same, with the clock started at the typing', samples, '×');
}

/** Takes turns between git and Muster: in a new home, in that home again, and at the default cap. */
export async function largeProject(repeats: number): Promise<Figure[]> {
  const count = 20;
  using project = new Project(LARGE_PROJECT);
  await using capped = await appOn(project);
  const adds = [];
  const [inNewHome, atOnce, atDefaultCap]: FanOut[][] = [[], [], []];
  for (let left = repeats; left > 0; left--) {
    adds.push(await timeWorktreeAdds(project, count));
    await using app = await appOn(project, { maxConcurrent: count });
    inNewHome.push(await timeNewHome(app, count));
    atOnce.push(await timeOpenProject(app, count));
    atDefaultCap.push(await timeOpenProject(capped, count));
  }
  const baseline = medianOf('Baseline: 20 × git worktree add, two at a time', adds, 's');
  return [
    baseline,
    ...against(secondsOf('All at once, in an open project', atOnce), baseline, 0.15),
    ...against(secondsOf('All at once, in a new home', inNewHome), baseline, 0.6),
    fromTyping(inNewHome, baseline),
    ...against(secondsOf('At the default cap, in an open project', atDefaultCap), baseline, 0.5),
    ...costs(atOnce, count),
  ];
}

export async function largerProject(repeats: number): Promise<Figure[]> {
  const count = 100;
  using smaller = new Project(LARGE_PROJECT);
  using larger = new Project(LARGE_PROJECT * 10);
  await using onSmaller = await appOn(smaller, { maxConcurrent: count });
  await using onLarger = await appOn(larger, { maxConcurrent: count });
  const firsts = [await timeNewHome(onSmaller, count), await timeNewHome(onLarger, count)];
  const [inSmaller, inLarger]: FanOut[][] = [[], []];
  for (let left = repeats; left > 0; left--) {
    inSmaller.push(await timeOpenProject(onSmaller, count));
    inLarger.push(await timeOpenProject(onLarger, count));
  }
  const baseline = secondsOf('Baseline: 10,000 files, in an open project', inSmaller);
  return [
    baseline,
    ...against(secondsOf('100,000 files, in an open project', inLarger), baseline, 2),
    secondsOf('10,000 files, in a new home', [firsts[0]]),
    secondsOf('100,000 files, in a new home', [firsts[1]]),
  ];
}

/** Holds 100 subagents at their last step, each with a tracked file changed and its shell open, and weighs the home. */
export async function liveDisk(): Promise<Figure[]> {
  const items = itemsUpTo(100);
  using project = new Project(LARGE_PROJECT);
  for (const item of items) project.write(noteOf(item).path, 'To be written.\n');
  project.commit();
  flushDisk(project.dir);
  const copy: Figure = {
    name: "Baseline: the project's files",
    value: diskMiB(project.dir, '--exclude=.git'),
    unit: 'MiB',
  };

  await using app = await appOn(project, { maxConcurrent: items.length });
  const summaries = gate();
  let held = 0;
  app.server.script = async (request) => {
    if (!isSubagent(request)) return request.last.role === 'tool' ? 'All done.' : delegation(items);
    if (request.step === 2) {
      held++;
      await summaries.promise;
    }
    return subagentStep(request);
  };
  await app.start();
  await untilWarm(app);
  await app.send('Write the notes.');
  await expect.poll(() => held, { timeout: PATIENCE_MS }).toBe(items.length);
  flushDisk(app.home);
  const home: Figure = { name: 'The whole home, with the store', value: diskMiB(app.home), unit: 'MiB' };
  assert.equal(app.server.open, items.length, 'Not every subagent was still live.');
  summaries.open();
  await expect(app.chat).toContainText('All done.', { timeout: PATIENCE_MS });
  await checkWork(app, items);
  return [copy, ...against(home, copy, 3)];
}
