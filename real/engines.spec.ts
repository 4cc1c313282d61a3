import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { realpathSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import type { App } from '../e2e/helpers/app.ts';
import { test as base, expect } from '../e2e/helpers/fixtures.ts';
import { delegate, gitBytes, play, requestsOf, shell } from '../e2e/helpers/play.ts';
import { stubborn } from '../e2e/helpers/stubborn.ts';
import { electronPath } from '../scripts/set-up/electron.js';
import { processes } from '../src-main/common/testing/processes.ts';
import { IMAGE } from '../src-main/terminals/testing/image.ts';
import {
  CAN_START_ENGINES,
  ORDINARY_USER,
  type PrivateEngine,
  startPrivateEngine,
} from '../src-main/terminals/testing/private-engine.ts';
import { expectRun, LANDED, SUCCEEDED } from './shop.ts';

base.skip(!CAN_START_ENGINES, 'Only root on Linux can start a daemon, and act as another user.');

const ROOT = resolve(import.meta.dirname, '..');
const ENGINES = [
  { name: 'Docker', kind: 'docker' },
  { name: 'rootless Podman', kind: 'podman' },
] as const;

const childOf = (pid: number | undefined) => processes().find(({ parent }) => parent === pid)!.pid;

/** Hands the app's home and project to the ordinary user, and starts `muster` there as that user. */
function muster(engine: PrivateEngine, app: App, ...args: string[]) {
  execFileSync('chown', ['-R', `${ORDINARY_USER}:${ORDINARY_USER}`, dirname(app.home)]);
  const [node, bin] = [join(engine.folder, 'node/node'), join(engine.folder, 'app/bin/muster.js')];
  const child = spawn('nsenter', engine.asUser(app.project, node, bin, ...args), {
    stdio: ['ignore', 'pipe', 'pipe'],
    env: {
      ...engine.env,
      SHELL: '/bin/sh',
      MUSTER_HOME: app.home,
      MUSTER_BUILD: process.env.MUSTER_BUILD ?? 'out',
      MUSTER_LOCAL_SERVERS: '',
      ELECTRON_OVERRIDE_DIST_PATH: join(engine.folder, 'electron'),
    },
  });
  const ended = Promise.all([once(child, 'close'), text(child.stdout), text(child.stderr)]);
  const result = ended.then(([[code], out, err]) => ({
    code,
    err,
    runs: () => JSON.parse(out.trimEnd().split('\n').at(-1)!).runs,
  }));
  return Object.assign(result, { launcher: () => childOf(child.pid) });
}

for (const { name, kind } of ENGINES) {
  const test = base.extend<object, { engine: PrivateEngine }>({
    engine: [
      // oxlint-disable-next-line no-empty-pattern -- Playwright reads a fixture's dependencies from this pattern
      async ({}, provide) => {
        const programs = { node: dirname(process.execPath), electron: dirname(realpathSync(electronPath())) };
        await using engine = await startPrivateEngine(kind, { app: ROOT, ...programs });
        // Many images name a user of their own, who must not come between the user and their files.
        engine.addImage(IMAGE, 'USER 1234');
        await provide(engine);
      },
      { scope: 'worker', timeout: 600_000 },
    ],
  });

  for (const containerPerSubagent of [false, true]) {
    const settingsFor =
      ({ args }: PrivateEngine, rest = {}) =>
      ({ project }: { project: string }) => ({
        mode: 'run-it-yourself',
        projects: { [project]: { backend: kind, image: IMAGE, containerArgs: args, containerPerSubagent, ...rest } },
      });

    test.describe(`${name}, ${containerPerSubagent ? 'one container each' : 'a shared container'}`, () => {
      test("work that uses git and dependencies is verified, and lands as the user's own", async ({
        prepare,
        engine,
      }) => {
        const work = (file: string) => [
          shell('git status --short && git log --format=%s && cat node_modules/dep/index.js'),
          shell(`mkdir made-${file} && hostname >made-${file}/host && git add -A && git commit -qm Mine`),
          shell('mkdir -p node_modules/.cache/tool; echo changed >>node_modules/dep/index.js'),
        ];
        const app = await prepare({
          files: { '.gitignore': 'node_modules\n', 'README.md': '# Shop\n' },
          settings: settingsFor(engine, {
            setupCommand: 'cd /',
            landing: { verifyCommand: 'test -f node_modules/dep/index.js' },
          }),
          script: play({
            Begin: [delegate('Make one', 'Make two'), shell('git log --format=%s && echo main >main.txt')],
            'Make one': work('one'),
            'Make two': work('two'),
          }),
        });
        app.write('README.md', '# Not committed\n');
        app.write('node_modules/dep/index.js', 'the dependency\n');
        const before = gitBytes(app);

        const { code, err, runs } = await muster(engine, app, 'run', '--json', 'Begin');
        expect(code, err).toBe(0);
        const results = (goal: string) => requestsOf(app, goal).flatMap((request) => request.results);
        for (const goal of ['Make one', 'Make two']) {
          expect(results(goal)[0]).toMatch(/^ M README.md\nStart\nthe dependency\n/);
          expect(results(goal)[1]).toMatch(SUCCEEDED);
        }
        for (const run of runs()) expectRun(run, LANDED);
        expect(results('Begin').at(-1)).toMatch(/^Start\n\s*Exit code: 0$/);
        expect(new Set([app.read('made-one/host'), app.read('made-two/host')]).size).toBe(containerPerSubagent ? 2 : 1);
        expect(app.read('node_modules/dep/index.js')).toBe('the dependency\n');

        const top = dirname(app.home);
        expect(app.read('main.txt')).toBe('main\n');
        expect(execFileSync('find', [top, '!', '-user', String(ORDINARY_USER)], { encoding: 'utf8' })).toBe('');
        expect(gitBytes(app)).toEqual(before);
        expect(engine.run('ps', '--all', '--quiet')).toBe('');
      });

      for (const ending of ['Stop', 'a crash']) {
        test(`${ending} leaves no process and no container`, async ({ prepare, engine }) => {
          const server = stubborn();
          const app = await prepare({
            settings: settingsFor(engine),
            script: play({ Begin: [delegate('Serve')], Serve: [shell(server.command)] }),
          });
          const running = muster(engine, app, 'run', '--json', 'Begin');
          await expect.poll(server.alive, { intervals: [100] }).toBe(3);
          const left = () => [server.alive(), engine.run('ps', '--all', '--quiet')];
          if (ending === 'Stop') {
            process.kill(running.launcher(), 'SIGINT');
            expect(await running).toMatchObject({ code: 130 });
            expect(left()).toEqual([0, '']);
          } else {
            process.kill(childOf(running.launcher()), 'SIGKILL');
            await running;
            await expect.poll(left, { intervals: [100] }).toEqual([0, '']);
          }
        });
      }
    });
  }
}
