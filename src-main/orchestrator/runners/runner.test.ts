import { expect, onTestFinished, test, vi } from 'vitest';
import { delegates, harness } from '../testing/harness';
import { LoopRunner } from './loop-runner';
import type { Runner } from './runner';

/** Puts a runner that knows nothing but its job in the place of the loop. */
async function withRunner(run: Runner['run']) {
  const standIn = vi.spyOn(LoopRunner.prototype, 'run').mockImplementation(run);
  onTestFinished(() => standIn.mockRestore());
  return harness({ main: [delegates([{ goal: 'a' }]), 'done'] });
}

async function writeFile({ workspace, signal }) {
  await (await workspace.terminal()).run('echo made > made.txt', { signal, timeoutSeconds: 60 });
}

test("another runner's work lands, and its summary is reported", async () => {
  const h = await withRunner(async (job) => {
    await writeFile(job);
    return `I did ${job.spec.goal}.`;
  });
  await h.turn();
  expect(h.read('made.txt')).toMatch(/^made/);
  expect(h.mainText()).toContain('I did a.');
});

test("Stop ends another runner's job, and keeps its files without landing them", async () => {
  const written = Promise.withResolvers();
  const h = await withRunner(async (job) => {
    await writeFile(job);
    written.resolve();
    return new Promise((_, reject) => job.signal.addEventListener('abort', () => reject(job.signal.reason)));
  });
  await h.send();
  await written.promise;
  await h.stop();
  expect(h.run('a')).toMatchObject({ state: 'aborted', change: { files: [{ path: 'made.txt' }] } });
  expect(h.read('made.txt')).toBeNull();
});
