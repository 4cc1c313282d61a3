import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { App, expect, test as base } from '../app.ts';
import { muster } from '../helpers/command-line.ts';
import { type Script, startModelServer } from '../model-server/server.ts';

/** A home, a project and a scripted model, with no window. */
const test = base.extend<{ prepare: (script: Script, settings?: Record<string, unknown>) => Promise<App> }>({
  // oxlint-disable-next-line no-empty-pattern -- Playwright reads a fixture's dependencies from this pattern
  prepare: async ({}, provide) => {
    let app: App | undefined;
    await provide(async (script, settings) => (app = new App(await startModelServer(script), { settings })));
    await app?.dispose();
    expect(app?.server.rejected).toEqual([]);
  },
});

const never = new Promise(() => {});
const delegating =
  (subagent: Script): Script =>
  (request) => {
    if (!request.tools.includes('subagent')) return subagent(request);
    return request.step
      ? 'All \u001b[2Jdone.'
      : { calls: [{ name: 'subagent', args: { tasks: [{ goal: 'Write a' }] } }] };
  };
const writeA = { calls: [{ name: 'write_file', args: { path: 'src/a.ts', content: 'a\n' } }] };
const writer = delegating(({ step }) => ({
  ...(step ? { text: 'Wrote it.' } : writeA),
  usage: { input: 100, output: 10 },
}));

test('run --json prints the events and then the result, and the work lands and can be undone', async ({ prepare }) => {
  const app = await prepare(writer);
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
  const app = await prepare(writer);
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

test('land takes a side, goes past a change of branch when told to, and redo reverses undo', async ({ prepare }) => {
  const app = await prepare(writer);
  const [{ id }] = (await muster(app, 'run', '--json', 'do it')).lines().at(-1).runs;
  app.git('switch', '-qc', 'other');
  app.write('src/a.ts', 'mine\n');
  expect(await muster(app, 'land', id, '--side', 'subagent')).toMatchObject({
    code: 1,
    out: expect.stringContaining('The branch has changed'),
  });
  expect(app.read('src/a.ts')).toBe('mine\n');
  expect((await muster(app, 'land', id, '--side', 'subagent', '--anyway')).code).toBe(0);
  expect(app.read('src/a.ts')).toBe('a\n');
  await muster(app, 'undo', id);
  expect(app.read('src/a.ts')).toBe('mine\n');
  expect((await muster(app, 'redo', id)).code).toBe(0);
  expect(app.read('src/a.ts')).toBe('a\n');
  app.write('src/a.ts', 'mine\n');
  expect(await muster(app, 'undo', id, '--anyway')).toMatchObject({ code: 0, out: `${id} undone\n` });
});

for (const signal of ['SIGINT', 'SIGTERM'] as const) {
  test(`${signal} acts as Stop, and the result is still printed`, async ({ prepare }) => {
    test.skip(process.platform === 'win32', 'Windows has no such signals');
    const app = await prepare(delegating(({ step }) => (step ? { hold: never } : writeA)));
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

test('a strategy answers, and says when it is degraded', async ({ prepare }) => {
  const app = await prepare(({ first }) =>
    first.startsWith('Research') ? { status: 400, error: 'no' } : first.split(' ')[0],
  );
  const { code, lines } = await muster(app, 'run', '--strategy', 'collaborate', '--json', 'why?');
  expect([code, lines().at(-1)]).toMatchObject([0, { answer: 'Write', degraded: true, runs: { length: 4 } }]);
});

test('the answer of a strategy that was asked for in words is printed', async ({ prepare }) => {
  const app = await prepare(({ tools, step }) => {
    if (!tools.includes('deliberate')) return 'The verdict.';
    return step
      ? 'Nothing to add.'
      : { calls: [{ name: 'deliberate', args: { strategy: 'collaborate', question: 'why?' } }] };
  });
  expect((await muster(app, 'run', 'ask the team')).out).toBe('The verdict.\n\nNothing to add.\n');
});

test('a long prompt is taken whole, and piped input is added to it or stands in for it', async ({ prepare }) => {
  const app = await prepare(() => 'Read.');
  const sent = async (input: string | Buffer | null, ...words: string[]) => {
    expect(await muster({ home: app.home, project: app.project, input }, 'run', ...words)).toMatchObject({
      code: 0,
      out: 'Read.\n',
    });
    return app.server.requests.at(-1)?.first;
  };
  // Windows allows a command line 32,767 characters.
  const long = 'a "b" é\n'.repeat(process.platform === 'win32' ? 2000 : 12_000).trim();
  expect(await sent(' M a.ts\r\n\u001b[31mred\u001b[0m\n', long)).toBe(`${long}\n\n M a.ts\nred`);
  expect(await sent(Buffer.from('\uFEFFGrüße\r\n', 'utf16le'))).toBe('Grüße');
  expect(await sent(null, 'Nobody writes')).toBe('Nobody writes');
  expect(await muster(app, 'run')).toMatchObject({ code: 2, err: expect.stringContaining('needs a PROMPT') });
});

test('a failure is 1, and bad usage or settings 2, each with its cause', async ({ prepare }) => {
  const app = await prepare(() => ({ status: 401, error: 'bad key' }));
  const failed = await muster(app, 'run', '--json', 'hi');
  expect([failed.code, failed.lines().at(-1)]).toEqual([1, { type: 'result', answer: '', degraded: false, runs: [] }]);
  expect(failed.err).toMatch(/key/i);

  const refused = async (args: string[], cause: string) =>
    expect(await muster(app, ...args)).toMatchObject({ code: 2, out: '', err: expect.stringContaining(cause) });
  await refused(['run', '--mode', 'wild', 'hi'], '--mode');
  await refused(['run', '--cwd', 'missing', 'hi'], 'does not exist');
  await refused(['run', '--model', 'nowhere/x', 'hi'], 'nowhere');
  await refused(['land', 'nothing'], 'no run with the id');
  const settings = join(app.home, 'settings.json');
  writeFileSync(settings, '{ broken');
  await refused(['run', 'hi'], settings);
  expect(readFileSync(settings, 'utf8')).toBe('{ broken');
});

test('agents lists the library with its warnings and errors', async ({ prepare }) => {
  const app = await prepare(() => 'unused');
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

test("the build carries a working client for each vendor's format", async ({ prepare }) => {
  const app = await prepare(({ step }) => (step ? 'Found it.' : { calls: [{ name: 'glob', args: { pattern: '*' } }] }));
  const models = { anthropic: 'claude-sonnet-5-5', openai: 'gpt-6.2-sol', google: 'gemini-3.8-flash' };
  const providers = Object.keys(models).map((kind) => [`own-${kind}`, { kind, baseUrl: app.server.url }]);
  writeFileSync(join(app.home, 'settings.json'), JSON.stringify({ providers: Object.fromEntries(providers) }));
  for (const [kind, id] of Object.entries(models)) {
    const { code, out } = await muster(app, 'run', '--model', `own-${kind}/${id}`, 'look');
    expect([kind, code, out]).toEqual([kind, 0, 'Found it.\n']);
  }
});

test('run names the cause when verify could not judge the work, in plain text and in JSON', async ({ prepare }) => {
  const app = await prepare(writer, { mode: 'hands-off', landing: { verifyCommand: 'tesst' } });
  const { err } = await muster(app, 'run', 'go');
  expect(err).toMatch(/Held, not landed\. .*tesst.*not found[^]*To verify again: muster land \w+/);
  const { lines } = await muster(app, 'run', '--json', 'go');
  expect(lines().at(-1).runs).toMatchObject([
    {
      landing: 'verify_failed',
      note: expect.stringContaining('tesst'),
      verify: { outcome: 'could_not_run', cause: 'not_found' },
    },
  ]);
  expect(app.read('src/a.ts')).toBeNull();
});
