import { setTimeout as delay } from 'node:timers/promises';
import { App, expect } from '../e2e/helpers/app.ts';
import { startModelServer } from '../e2e/model-server/server.ts';
import type { Bridge } from '../src-shared/ipc.ts';
import type { LogEvent } from '../src-shared/log/events.ts';
import { cpuSeconds } from './probes.ts';
import { flushDisk, Project } from './project.ts';

/** The context is large enough that no history is compacted, and every report is sent. */
const ROOMY = { contextWindow: 1_000_000 };
export const PATIENCE_MS = 600_000;
/** This is longer than any pause in the app's background work. */
const QUIET_MS = 2500;

type OwnedApp = App & AsyncDisposable;

/** The app on a new home, not yet started. Work lands by itself, and subagents are sandboxed. */
export async function appOn(
  project: Project,
  delegation: object = {},
  rest: object = {},
  env: NodeJS.ProcessEnv = {},
): Promise<OwnedApp> {
  const app = new App(await startModelServer(() => 'Hello.'), {
    env,
    existing: { home: project.newFolder('home'), project: project.dir },
    settings: ({ server }) => ({
      providers: { local: { kind: 'openai-compatible', baseUrl: server.url, models: { scripted: ROOMY } } },
      context: { compactAtTokens: ROOMY.contextWindow },
      mode: 'run-it-yourself',
      delegation,
      ...rest,
    }),
  });
  return Object.assign(app, { [Symbol.asyncDispose]: () => app.dispose() });
}

/** The same, with a project of its own. */
export async function prepareApp(files: number, delegation: object = {}): Promise<OwnedApp> {
  const owned = new AsyncDisposableStack();
  const app = await appOn(owned.use(new Project(files)), delegation);
  owned.defer(() => app.dispose());
  return Object.assign(app, { [Symbol.asyncDispose]: () => owned.disposeAsync() });
}

/** Begins a message, which has the app prepare for subagents, and waits until it has nothing left to do. */
export async function untilWarm(app: App): Promise<void> {
  const busyShare = async (): Promise<number> => {
    flushDisk(app.home);
    const before = cpuSeconds(app);
    await delay(QUIET_MS);
    return ((cpuSeconds(app) - before) * 1000) / QUIET_MS;
  };
  const untilIdle = (): Promise<void> =>
    expect.poll(busyShare, { timeout: PATIENCE_MS, intervals: [0] }).toBeLessThan(0.05);
  // The clean-up after a deleted conversation may go on at the next start, and would delete what had been prepared.
  await untilIdle();
  for (const text of ['.', '']) await app.composer.fill(text);
  await untilIdle();
}

/** Deletes the conversations, quits, and leaves the project as it was committed. */
export async function clearAndQuit(app: App): Promise<void> {
  await app.page.evaluate(async () => {
    const { muster } = globalThis as unknown as { muster: Bridge };
    const state = await muster.call('app.state', {});
    for (const { id } of state.ok ? state.value.conversations : [])
      await muster.call('archive.delete', { conversationId: id });
  });
  await app.quit();
  app.git('clean', '-fdq');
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
