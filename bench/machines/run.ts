import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { type App, expect } from '../../e2e/helpers/app.ts';
import type { Answer, Script } from '../../e2e/model-server/server.ts';
import { delegation, isSubagent } from '../fan-out.ts';
import { loggedEvents, PATIENCE_MS } from '../session.ts';

export const LOCAL = 'local';
const EDITED = 'packages/p0/m0/f0.ts';
const RESULT = 'result.txt';

export function call(name: string, args: object): Answer {
  return { calls: [{ name, args }] };
}

export async function chooseMachine(app: App, machine: string): Promise<void> {
  const result = await app.command('settings.set', { path: ['projects', app.project, 'machines'], value: [machine] });
  assert.ok(result.ok, JSON.stringify(result));
}

/**
 * Returns the seconds from the reply that delegates to the request that holds the report. It throws unless the subagent
 * ran on that machine, had no failed call, and landed.
 */
export async function timeSubagent(app: App, machine: string, subagent: Script): Promise<number> {
  await chooseMachine(app, machine);
  const reported = Promise.withResolvers<number>();
  let start = 0;
  app.server.script = (request) => {
    if (isSubagent(request)) return subagent(request);
    if (request.last.role === 'tool') {
      reported.resolve(performance.now());
      return 'All done.';
    }
    start = performance.now();
    return delegation(['1']);
  };
  const sentAt = Date.now();
  await app.send('Have a note written.');
  using _deadline = setTimeout(() => reported.reject(new Error('The report never came.')), PATIENCE_MS);
  const end = await reported.promise;
  await expect(app.button('Stop')).toBeHidden({ timeout: PATIENCE_MS });

  const events = (await loggedEvents(app)).filter(({ at }) => at >= sentAt);
  const ended = events.findLast((event) => event.type === 'run_ended');
  const started = events.findLast((event) => event.type === 'run_started');
  assert.deepEqual(app.server.rejected, []);
  assert.equal(ended?.state, 'completed', ended?.reason ?? undefined);
  assert.equal(started?.machine ?? LOCAL, machine);
  assert.deepEqual(
    events.filter((event) => event.type === 'tool_ended' && event.isError),
    [],
  );
  assert.equal(events.findLast((event) => event.type === 'landing_changed')?.landing.state, 'landed');
  return (end - start) / 1000;
}

/** Gives a source file a new first line, and does not commit it. */
export function editOneLine(app: App): void {
  app.write(EDITED, app.read(EDITED)!.replace(/.*/, `// ${randomUUID()}`));
}

/** Throws unless a file has landed with this content. It then removes the file, so that the project is as it was. */
export function takeResult(app: App, path: string, content: string): void {
  assert.equal(app.read(path), content);
  rmSync(join(app.project, path));
}

/** Times a subagent whose one command copies the line that `editOneLine` changes, which shows that the edit reached it. */
export async function timeRun(app: App, machine: string): Promise<number> {
  const command = `head -n 1 ${EDITED} >${RESULT}`;
  const seconds = await timeSubagent(app, machine, ({ step }) =>
    step === 0 ? call('terminal', { command }) : 'Done.',
  );
  takeResult(app, RESULT, `${app.read(EDITED)!.split('\n')[0]}\n`);
  return seconds;
}
