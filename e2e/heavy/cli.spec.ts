import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { App } from '../helpers/app.ts';
import { writer } from '../helpers/cli-scripts.ts';
import { muster } from '../helpers/command-line.ts';
import { expect, test } from '../helpers/fixtures.ts';
import { call } from '../helpers/play.ts';

test('land takes a side, goes past a change of branch when told to, and redo reverses undo', async ({ prepare }) => {
  const app = await prepare({ script: writer });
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

test('a strategy answers, and says when it is degraded', async ({ prepare }) => {
  const app = await prepare({
    script: ({ first }) => (first.startsWith('Research') ? { status: 400, error: 'no' } : first.split(' ')[0]),
  });
  const { code, lines } = await muster(app, 'run', '--strategy', 'collaborate', '--json', 'why?');
  expect([code, lines().at(-1)]).toMatchObject([0, { answer: 'Write', degraded: true, runs: { length: 4 } }]);
});

test('the answer of a strategy that was asked for in words is printed', async ({ prepare }) => {
  const app = await prepare({
    script({ tools, step }) {
      if (!tools.includes('deliberate')) return 'The verdict.';
      return step ? 'Nothing to add.' : call('deliberate', { strategy: 'collaborate', question: 'why?' });
    },
  });
  expect((await muster(app, 'run', 'ask the team')).out).toBe('The verdict.\n\nNothing to add.\n');
});

test.describe('the prompt', () => {
  /** Runs with this input piped in, or with a pipe that stays open for null, and returns what the model was asked. */
  async function promptFor(app: App, input: string | Buffer | null, ...words: string[]) {
    expect(await muster({ home: app.home, project: app.project, input }, 'run', ...words)).toMatchObject({
      code: 0,
      out: 'Read.\n',
    });
    return app.server.requests.at(-1)?.first;
  }
  const script = () => 'Read.';

  test('is taken whole however long, and piped input is added without its colours', async ({ prepare }) => {
    const app = await prepare({ script });
    // Windows allows a command line 32,767 characters.
    const long = 'a "b" é\n'.repeat(process.platform === 'win32' ? 2000 : 12_000).trim();
    expect(await promptFor(app, ' M a.ts\r\n\u001b[31mred\u001b[0m\n', long)).toBe(`${long}\n\n M a.ts\nred`);
  });

  test('can be piped in, also as UTF-16', async ({ prepare }) => {
    const app = await prepare({ script });
    expect(await promptFor(app, Buffer.from('\uFEFFGrüße\r\n', 'utf16le'))).toBe('Grüße');
  });

  test('does not wait for input that nobody writes', async ({ prepare }) => {
    const app = await prepare({ script });
    expect(await promptFor(app, null, 'Nobody writes')).toBe('Nobody writes');
  });
});

test.describe('exit code 2', () => {
  const BAD_USAGE = [
    { args: ['run'], cause: 'needs a PROMPT' },
    { args: ['run', '--mode', 'wild', 'hi'], cause: '--mode' },
    { args: ['run', '--cwd', 'missing', 'hi'], cause: 'does not exist' },
    { args: ['run', '--model', 'nowhere/x', 'hi'], cause: 'nowhere' },
    { args: ['land', 'nothing'], cause: 'no run with the id' },
  ];
  for (const { args, cause } of BAD_USAGE) {
    test(`comes with the cause for: muster ${args.join(' ')}`, async ({ prepare }) => {
      const app = await prepare();
      expect(await muster(app, ...args)).toMatchObject({ code: 2, out: '', err: expect.stringContaining(cause) });
    });
  }

  test('names a settings file that does not parse, and leaves it alone', async ({ prepare }) => {
    const app = await prepare();
    const settings = join(app.home, 'settings.json');
    writeFileSync(settings, '{ broken');
    expect(await muster(app, 'run', 'hi')).toMatchObject({ code: 2, out: '', err: expect.stringContaining(settings) });
    expect(readFileSync(settings, 'utf8')).toBe('{ broken');
  });
});

test("the build carries a working client for each vendor's format", async ({ prepare }) => {
  const app = await prepare({ script: ({ step }) => (step ? 'Found it.' : call('glob', { pattern: '*' })) });
  const models = { anthropic: 'claude-sonnet-5-5', openai: 'gpt-6.2-sol', google: 'gemini-3.8-flash' };
  const providers = Object.keys(models).map((kind) => [`own-${kind}`, { kind, baseUrl: app.server.url }]);
  writeFileSync(join(app.home, 'settings.json'), JSON.stringify({ providers: Object.fromEntries(providers) }));
  for (const [kind, id] of Object.entries(models)) {
    const { code, out } = await muster(app, 'run', '--model', `own-${kind}/${id}`, 'look');
    expect([kind, code, out]).toEqual([kind, 0, 'Found it.\n']);
  }
});

test('run names the cause when verify could not judge the work, in plain text and in JSON', async ({ prepare }) => {
  const app = await prepare({ script: writer, settings: { mode: 'hands-off', landing: { verifyCommand: 'tesst' } } });
  const { err } = await muster(app, 'run', 'go');
  expect(err).toMatch(/^\w+ verifying: tesst$/m);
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
