import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';
import { expect } from '../e2e/helpers/app.ts';
import { gate } from '../e2e/model-server/server.ts';
import { delegation, GOAL, isSubagent, itemsUpTo, noteOf } from './fan-out.ts';
import { type Figure, worstOf } from './figures.ts';
import { Project } from './project.ts';
import { appOn, PATIENCE_MS } from './session.ts';
import { SMALL_PROJECT } from './speed.ts';

const CHANGES = 16;
const SUITE_MS = 1000;

/**
 * Counts the runs of the verify command, which reports each to a server here. All subagents get their last reply at the
 * same moment. The author of the bad change is sent back, and fails to mend it.
 */
async function countRuns(bad?: string): Promise<number> {
  let runs = 0;
  await using counter = createServer((_, response) => {
    runs++;
    void delay(SUITE_MS).then(() => response.end());
  });
  await once(counter.listen(0, '127.0.0.1'), 'listening');
  const report = `curl -fsS --noproxy '*' http://127.0.0.1:${(counter.address() as AddressInfo).port}`;
  const verifyCommand = bad ? `${report} && test ! -e ${noteOf(bad).path}` : report;

  using project = new Project(SMALL_PROJECT);
  await using app = await appOn(project, { maxConcurrent: CHANGES }, { landing: { verifyCommand } });
  const items = itemsUpTo(CHANGES);
  const allWritten = gate();
  let written = 0;
  app.server.script = (request) => {
    if (!isSubagent(request)) return request.step === 0 ? delegation(items) : 'All done.';
    if (request.step === 0) return { calls: [{ name: 'write_file', args: noteOf(request.first.slice(GOAL.length)) }] };
    if (++written === CHANGES) allWritten.open();
    return { text: 'Done.', hold: allWritten.promise };
  };
  await app.start();
  await app.send(`Write ${CHANGES} notes.`);
  await expect(app.chat).toContainText('All done.', { timeout: PATIENCE_MS });
  for (const item of items) assert.equal(app.read(noteOf(item).path), item === bad ? null : noteOf(item).content);
  return runs;
}

export async function verifyRuns(repeats: number): Promise<Figure[]> {
  const [good, withBad]: number[][] = [[], []];
  for (let repeat = 0; repeat < repeats; repeat++) {
    good.push(await countRuns());
    // The bad change moves from the first to start to the last.
    withBad.push(await countRuns(String(1 + Math.round((repeat * (CHANGES - 1)) / Math.max(1, repeats - 1)))));
  }
  return [
    worstOf(`Verify runs for ${CHANGES} good changes`, good, '', 3),
    worstOf('The same, with one bad among them', withBad, '', 12),
  ];
}
