import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test as base, expect } from '@playwright/test';
import { muster } from '../e2e/helpers/command-line.ts';
import { delegate, play } from '../e2e/helpers/play.ts';
import { type Answer, startModelServer } from '../e2e/model-server/server.ts';
import type { Recipe } from './projects/recipe.ts';
import { User } from './projects/user.ts';

interface Job {
  /** The steps of each subagent, by its goal. */
  subagents?: Record<string, Answer[]>;
  /** The main agent's steps, if it does not delegate. */
  main?: Answer[];
  verifyCommand?: string;
  setupCommand?: string;
  network?: boolean;
}

/** Returns Playwright's `test` with a `user` fixture, whose project is built once and reset after each test. */
export function testIn(recipe: Recipe) {
  base.skip(process.platform !== 'linux', 'Only on Linux does a sandbox lay an overlay on the home.');
  return base.extend<{ user: User }, { built: User }>({
    built: [
      // oxlint-disable-next-line no-empty-pattern -- Playwright reads a fixture's dependencies from this pattern
      async ({}, provide) => {
        using user = await User.of(recipe);
        await provide(user);
      },
      { scope: 'worker', timeout: 600_000 },
    ],
    user: async ({ built }, provide) => {
      await provide(built);
      await built.run('git reset --hard && git clean -fd');
      rmSync(built.home, { recursive: true, force: true });
    },
  });
}

/** Runs one turn of `muster run` in the user's project, and returns its runs, tool results and changed paths. */
export async function runMuster(user: User, job: Job) {
  const { subagents = {}, main = [delegate(...Object.keys(subagents))], network = true, setupCommand } = job;
  await using server = await startModelServer(play({ 'Run the shop': main, ...subagents }));
  const settings = {
    providers: { local: { kind: 'openai-compatible', baseUrl: server.url } },
    model: 'local/scripted',
    landing: { verifyCommand: job.verifyCommand ?? user.recipe.test },
    ...(!network && { sandbox: { network } }),
    ...(setupCommand && { projects: { [user.project]: { setupCommand } } }),
  };
  mkdirSync(user.home, { recursive: true });
  writeFileSync(join(user.home, 'settings.json'), JSON.stringify(settings));

  const before = user.digests();
  const { code, err, lines } = await muster(user, 'run', '--mode', 'run-it-yourself', '--json', 'Run the shop');
  const after = user.digests();
  expect({ code, rejected: server.rejected }, err).toEqual({ code: 0, rejected: [] });
  const events = lines();
  const { runs } = events.at(-1);
  const started = events.filter(({ type }) => type === 'run_started');
  expect(started.map(({ isolation }) => isolation.kind)).toEqual(runs.map(() => 'sandbox'));
  await base.info().attach('events', { body: JSON.stringify(events, null, 2) });

  return {
    /** Returns a subagent's entry in the JSON result, by its goal. */
    run: (goal: string) => runs.find((run: { goal: string }) => run.goal === goal),
    /** What an agent's tool calls returned to it, in order. */
    results: (goal = 'Run the shop'): string[] =>
      server.requests.filter(({ first }) => first.startsWith(goal)).flatMap(({ results }) => results),
    /** Every path in the user's home folder that was made, changed or removed, relative to the project. */
    changed: [...new Set([...before.keys(), ...after.keys()])]
      .filter((path) => before.get(path) !== after.get(path))
      .sort(),
  };
}

/** Checks a run's fields. A failure prints the whole run, since that holds the cause. */
export function expectRun(run: object, expected: Record<string, unknown>): void {
  expect(run, JSON.stringify(run, null, 2)).toMatchObject(expected);
}

export const LANDED = { landing: 'landed', verify: { outcome: 'passed' } };
export const SUCCEEDED = /Exit code: 0$/;
