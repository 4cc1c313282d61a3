import { readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { delegating, writeA, writer } from '../helpers/cli-scripts.ts';
import { muster } from '../helpers/command-line.ts';
import { expect, test } from '../helpers/fixtures.ts';
import { endless } from '../helpers/play.ts';

test('run --json prints the events and then the result, and the work lands', async ({ prepare }) => {
  const app = await prepare({ script: writer });
  const { code, lines, err } = await muster(app, 'run', '--mode', 'hands-off', '--json', 'do', 'it');
  expect([code, err]).toEqual([0, '']);
  expect(lines().map(({ type }) => type)).toEqual(
    expect.arrayContaining(['turn_started', 'run_queued', 'tool_ended', 'run_ended']),
  );
  const result = lines().at(-1);
  expect(result).toEqual({
    type: 'result',
    answer: 'All \u001b[2Jdone.',
    degraded: false,
    runs: [
      {
        id: expect.any(String),
        parentId: null,
        agent: 'worker',
        goal: 'Write a',
        state: 'completed',
        reason: null,
        summary: 'Wrote it.',
        files: ['src/a.ts'],
        landing: 'landed',
        usage: { inputTokens: 200, outputTokens: 20, costUsd: null },
      },
    ],
  });
  expect(app.read('src/a.ts')).toBe('a\n');
});

test('undo takes a landing back, and run --continue tells the model so, on the model that is named', async ({
  prepare,
}) => {
  const app = await prepare({ script: writer });
  const result = (await muster(app, 'run', '--mode', 'hands-off', '--json', 'do it')).lines().at(-1);
  expect((await muster(app, 'undo', result.runs[0].id)).code).toBe(0);
  expect(app.git('status', '--short')).toBe('');
  await muster(app, 'run', '--continue', '--model', 'local/other', 'and now?');
  const { model, messages } = app.server.requests.at(-1)!;
  expect([model, messages.map(({ text }) => text).join('\n')]).toEqual([
    'other',
    expect.stringMatching(/^do it[^]*is now undone\nand now\?$/),
  ]);
});

test('in Work Along the work waits, is listed, and lands on request, also after the folder has moved', async ({
  prepare,
}) => {
  const app = await prepare({ script: writer });
  const { out, err } = await muster(app, 'run', 'do it');
  expect([out, app.read('src/a.ts')]).toEqual(['All [2Jdone.\n', null]);
  const [{ landings }] = (await muster(app, 'landings', '--json')).lines();
  expect(landings).toMatchObject([{ landing: 'pending', files: ['src/a.ts'] }]);
  expect(err).toContain(`muster land ${landings[0].id}`);

  const moved = { home: app.home, project: `${app.project}-moved` };
  renameSync(app.project, moved.project);
  expect(await muster(moved, 'land', landings[0].id)).toMatchObject({ code: 0, out: `${landings[0].id} landed\n` });
  expect(readFileSync(join(moved.project, 'src/a.ts'), 'utf8')).toBe('a\n');
  expect(await muster(moved, 'land', landings[0].id)).toMatchObject({
    code: 1,
    err: expect.stringContaining('already landed'),
  });
});

for (const signal of ['SIGINT', 'SIGTERM'] as const) {
  test(`${signal} acts as Stop, and the result is still printed`, async ({ prepare }) => {
    test.skip(process.platform === 'win32', 'Windows has no such signals');
    const app = await prepare({ script: delegating(({ step }) => (step ? endless('') : writeA)) });
    const running = muster(app, 'run', '--mode', 'hands-off', '--json', 'do it');
    await app.server.waitFor(({ first, step }) => first === 'Write a' && step === 1);
    running.child.kill(signal);
    const { code, lines } = await running;
    expect([code, app.read('src/a.ts')]).toEqual([130, null]);
    expect(lines().at(-1)).toMatchObject({
      type: 'result',
      runs: [{ state: 'aborted', landing: 'pending', files: ['src/a.ts'] }],
    });
  });
}

test('a failure of the model is exit code 1, with its cause and an empty result', async ({ prepare }) => {
  const app = await prepare({ script: () => ({ status: 401, error: 'bad key' }) });
  const failed = await muster(app, 'run', '--json', 'hi');
  expect([failed.code, failed.lines().at(-1)]).toEqual([1, { type: 'result', answer: '', degraded: false, runs: [] }]);
  expect(failed.err).toMatch(/key/i);
});

test('agents lists the library with its warnings and errors', async ({ prepare }) => {
  const app = await prepare();
  app.write(
    '.claude/agents/tester.md',
    '---\ndescription: Runs tests.\ntools: Read, Bash, Teleport\nmodel: sonnet\n---\nTest.',
  );
  app.write('.app/agent/agents/bad.md', '---\ntools: [read\n---\nBody.');
  const [{ agents, errors }] = (await muster(app, 'agents', '--json')).lines();
  expect(agents).toHaveLength(11);
  expect(agents.find(({ name }) => name === 'tester')).toMatchObject({
    description: 'Runs tests.',
    model: 'sonnet',
    tools: ['read_file', 'terminal'],
    source: 'claude',
    warnings: [expect.stringContaining('Teleport')],
  });
  expect(errors).toEqual([
    { path: join(app.project, '.app/agent/agents/bad.md'), message: expect.stringMatching(/line/i) },
  ]);
});
