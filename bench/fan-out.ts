import assert from 'node:assert/strict';
import { type App, expect } from '../e2e/helpers/app.ts';
import type { Answer, ModelRequest } from '../e2e/model-server/server.ts';
import { type Activity, cpuSeconds, watchMain } from './probes.ts';
import { flushDisk } from './project.ts';
import { clearAndQuit, loggedEvents, PATIENCE_MS, untilWarm } from './session.ts';

/** What the model server sees of a fan-out, whichever program runs it. */
export interface Timing {
  /** From the reply that delegates to the request that holds all the reports. */
  seconds: number;
  firstRequestMs: number;
  firstRequestBytes: number;
}

export interface FanOut extends Timing, Activity {
  cpuSeconds: number;
  /** From typing the message to the reply that delegates. The app may prepare in this time, which is off the clock. */
  headStartSeconds: number;
}

export const GOAL = 'Write the note for item ';
export const noteOf = (item: string): { path: string; content: string } => ({
  path: `notes/${item}.txt`,
  content: `This is note ${item}.\n`,
});

export function itemsUpTo(count: number): string[] {
  return Array.from({ length: count }, (_, index) => String(index + 1));
}

export function isSubagent({ first }: ModelRequest): boolean {
  return first.startsWith(GOAL);
}

export function delegation(items: string[]): Answer {
  return { calls: [{ name: 'subagent', args: { tasks: [{ goal: `${GOAL}{item}`, forEach: items }] } }] };
}

/** A subagent writes a file, runs a command and sums up, each in a step of its own. */
export function subagentStep({ first, step }: ModelRequest, command = 'echo ok'): Answer {
  const item = first.slice(GOAL.length);
  if (step === 0) return { calls: [{ name: 'write_file', args: noteOf(item) }] };
  return step === 1 ? { calls: [{ name: 'terminal', args: { command } }] } : `Wrote note ${item}.`;
}

/** Throws unless every subagent was sandboxed, ran its command, completed, landed and was reported. */
export async function checkWork(app: App, items: string[]): Promise<void> {
  assert.deepEqual(app.server.rejected, []);
  for (const { path, content } of items.map(noteOf)) assert.equal(app.read(path), content, `${path} did not land.`);
  const events = await loggedEvents(app);
  const counts = {
    sandboxed: events.filter((event) => event.type === 'run_started' && event.isolation?.kind === 'sandbox'),
    echoed: events.filter(
      (event) => event.type === 'tool_ended' && event.name === 'terminal' && /^ok$/m.test(event.text),
    ),
    completed: events.filter((event) => event.type === 'run_ended' && event.state === 'completed'),
    landed: events.filter((event) => event.type === 'landing_changed' && event.landing.state === 'landed'),
    reported: events.flatMap((event) => (event.type === 'tool_ended' && event.delivers) || []),
  };
  for (const [name, { length }] of Object.entries(counts))
    assert.equal(length, items.length, `${length} of ${items.length} subagents ${name}.`);
}

export async function timeFanOut(app: App, count: number, command?: string): Promise<FanOut> {
  const items = itemsUpTo(count);
  const reported = Promise.withResolvers<number>();
  let start = 0;
  let first: { at: number; bytes: number } | undefined;
  let watching: { stop: () => Promise<Activity>; cpu: number } | undefined;
  app.server.script = async (request) => {
    if (isSubagent(request)) {
      first ??= { at: performance.now(), bytes: request.bytes };
      return subagentStep(request, command);
    }
    if (request.last.role === 'tool') {
      reported.resolve(performance.now());
      return 'All done.';
    }
    watching = { stop: await watchMain(app), cpu: cpuSeconds(app) };
    start = performance.now();
    return delegation(items);
  };

  const typedAt = performance.now();
  await app.send(`Write ${count} notes.`);
  using _deadline = setTimeout(() => reported.reject(new Error('The reports never came.')), PATIENCE_MS);
  const end = await reported.promise;
  assert.ok(watching);
  const cpu = cpuSeconds(app) - watching.cpu;
  const activity = await watching.stop();
  await expect(app.button('Stop')).toBeHidden({ timeout: PATIENCE_MS });
  await checkWork(app, items);
  assert.ok(first);
  return {
    ...activity,
    seconds: (end - start) / 1000,
    cpuSeconds: cpu,
    headStartSeconds: (start - typedAt) / 1000,
    firstRequestMs: first.at - start,
    firstRequestBytes: first.bytes,
  };
}

/** Starts the app on a new home, and sends the message as soon as the window is up, so that nothing is ready. */
export async function timeNewHome(app: App, count: number): Promise<FanOut> {
  flushDisk(app.home);
  await app.start();
  const run = await timeFanOut(app, count);
  await clearAndQuit(app);
  return run;
}

/** Starts the app, and sends the message once it is idle. */
export async function timeOpenProject(app: App, count: number, command?: string): Promise<FanOut> {
  await app.start();
  await untilWarm(app);
  const run = await timeFanOut(app, count, command);
  await clearAndQuit(app);
  return run;
}
