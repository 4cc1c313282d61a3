import { existsSync, globSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { App, expect } from '../e2e/helpers/app.ts';
import { startModelServer } from '../e2e/model-server/server.ts';
import type { Bridge } from '../src-shared/ipc.ts';
import type { LogEvent } from '../src-shared/log/events.ts';
import { cpuSeconds } from './probes.ts';
import { sourceFiles } from './project.ts';

/** The context is large enough that no history is compacted, and every report is sent. */
const ROOMY = { contextWindow: 1_000_000 };
export const PATIENCE_MS = 600_000;
/** This is longer than the pool's pause before it fills new checkouts a second time. */
const QUIET_MS = 2500;

/** The app on a new home and a packed repository, not yet started. Work lands by itself, and subagents are sandboxed. */
export async function prepareApp(files: number, delegation: object = {}): Promise<App & AsyncDisposable> {
  const app = new App(await startModelServer(() => 'Hello.'), {
    files: sourceFiles(files),
    settings: ({ server }) => ({
      providers: { local: { kind: 'openai-compatible', baseUrl: server.url, models: { scripted: ROOMY } } },
      context: { compactAtTokens: ROOMY.contextWindow },
      mode: 'run-it-yourself',
      delegation,
    }),
  });
  app.git('repack', '-adq', '--window=0');
  return Object.assign(app, { [Symbol.asyncDispose]: () => app.dispose() });
}

/** Waits for this many idle worktrees, and for the app to have nothing left to do. */
export async function untilWarm(app: App, folders: number): Promise<void> {
  // Worktrees are made once the user begins a message.
  const box = app.page.getByRole('textbox', { name: 'Message', exact: true });
  for (const text of ['.', '']) await box.fill(text);
  const stores = join(app.home, 'stores');
  const idle = (): number => (existsSync(stores) ? globSync('*/slots/*/idle', { cwd: stores }).length : 0);
  await expect.poll(idle, { timeout: PATIENCE_MS, intervals: [200] }).toBeGreaterThanOrEqual(folders);
  const busyShare = async (): Promise<number> => {
    const before = cpuSeconds(app);
    await delay(QUIET_MS);
    return ((cpuSeconds(app) - before) * 1000) / QUIET_MS;
  };
  await expect.poll(busyShare, { timeout: PATIENCE_MS, intervals: [0] }).toBeLessThan(0.05);
}

/** Starts the app again, on a new conversation, with the project as it was committed. */
export async function restartWarm(app: App, folders: number): Promise<void> {
  await app.page.evaluate(async () => {
    const { muster } = globalThis as unknown as { muster: Bridge };
    const state = await muster.call('app.state', {});
    for (const { id } of state.ok ? state.value.conversations : [])
      await muster.call('archive.delete', { conversationId: id });
  });
  await app.quit();
  app.git('clean', '-fdq');
  await app.start();
  await untilWarm(app, folders);
}

/** The log of the conversation that is on screen. */
export function loggedEvents(app: App): Promise<LogEvent[]> {
  return app.page.evaluate(async () => {
    const { muster } = globalThis as unknown as { muster: Bridge };
    const state = await muster.call('app.state', {});
    if (!state.ok) throw new Error(state.problem.message);
    const events = await muster.call('conversation.open', { conversationId: state.value.conversations[0].id });
    if (!events.ok) throw new Error(events.problem.message);
    return JSON.parse(events.value);
  });
}
