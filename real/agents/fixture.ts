import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { App } from '../../e2e/helpers/app.ts';
import { test as base } from '../../e2e/helpers/fixtures.ts';
import { heard, play } from '../../e2e/helpers/play.ts';
import type { ModelRequest } from '../../e2e/model-server/server.ts';
import { CACHE } from '../../scripts/form.js';
import { processes } from '../../src-main/common/testing/processes.ts';
import type { Run } from '../../src-shared/log/runs.ts';
import { isAside, sceneOf } from './scene.ts';

export type Parts = Parameters<typeof play>[0];
type Start = (parts: Parts, settings?: object) => Promise<{ app: App; alive: typeof processes }>;

export const test = base.extend<{ start: Start; elsewhere: string }, { userHomes: string }>({
  // The homes outlast each test's own fixtures, so that they are removed only when the apps have ended.
  userHomes: [
    // oxlint-disable-next-line no-empty-pattern -- Playwright reads a fixture's dependencies from this pattern
    async ({}, provide) => {
      const folder = realpathSync(mkdtempSync(join(tmpdir(), 'muster-users-')));
      await provide(folder);
      rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
    },
    { scope: 'worker' },
  ],

  /** A folder that the user can write to, and that is neither temporary nor in the new home. */
  // oxlint-disable-next-line no-empty-pattern -- as above
  elsewhere: async ({}, provide) => {
    const folder = mkdtempSync(join(CACHE, 'elsewhere-'));
    await provide(folder);
    rmSync(folder, { recursive: true });
  },

  /** Launches the app with the real agents as providers, whose models say these parts. */
  start: ({ launch, userHomes }, provide, { testId, repeatEachIndex }) =>
    provide(async (parts, settings) => {
      const home = join(userHomes, `${testId}-${repeatEachIndex}`);
      mkdirSync(home);
      const { options, mark } = sceneOf(home, play(parts), settings);
      return {
        app: await launch(options),
        alive: () => processes().filter(({ pid }) => environmentOf(pid).includes(mark)),
      };
    }),
});

/** Returns the requests of the agent that was given this cue. */
export function requestsFor(app: App, cue: string): ModelRequest[] {
  return app.server.requests.filter((request) => isFor(request, cue));
}

export function isFor(request: ModelRequest, cue: string): boolean {
  const lines = request.messages.flatMap(({ role, text }) => (role === 'user' ? text.split('\n') : []));
  return !isAside(request) && lines.some((line) => line.startsWith(cue));
}

/** Returns all that this agent's model was last given, except its system prompt. */
export function lastHeard(app: App, cue: string): string {
  return heard(requestsFor(app, cue).at(-1)!);
}

export async function runsOf(app: App): Promise<Run[]> {
  const state = await app.command<{ conversations: { id: string }[] }>('app.state');
  const conversationId = state.ok && state.value.conversations[0].id;
  const summary = await app.command<{ runs: Run[] }>('conversation.summary', { conversationId });
  if (!summary.ok) throw new Error(summary.problem.message);
  return summary.value.runs;
}

/** A process that has ended, or that is another user's, has none that can be read. */
function environmentOf(pid: number): string {
  try {
    return readFileSync(`/proc/${pid}/environ`, 'utf8');
  } catch {
    return '';
  }
}
