import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { chromium, test as base } from '@playwright/test';
import { App, expect } from '../e2e/helpers/app.ts';
import { type Script, startModelServer } from '../e2e/model-server/server.ts';
import { readFuses } from '../scripts/package/fuses.js';
import { packagedApp } from '../scripts/package/layout.js';
import { delegation, FILES, lastLine, start } from '../scripts/testing/shipped.ts';
import { writeTinyModel } from '../src-main/models/built-in/testing/tiny-model.ts';
import { docx, pdf } from '../src-main/tools/testing/documents.ts';

const NO_DISPLAY = { DISPLAY: '', WAYLAND_DISPLAY: '' };

const test = base.extend<
  { prepare: (script: Script, settings?: Record<string, unknown>) => Promise<App> },
  { packaged: ReturnType<typeof packagedApp> }
>({
  packaged: [
    // oxlint-disable-next-line no-empty-pattern -- Playwright reads a fixture's dependencies from this pattern
    async ({}, provide) => {
      // Outside the checkout, a package that was left out cannot be found in a folder above.
      const output = realpathSync(mkdtempSync(join(tmpdir(), 'muster packaged ')));
      try {
        const script = join(import.meta.dirname, '../scripts/package.js');
        execFileSync(process.execPath, [script, '--dir', '--output', output], { stdio: 'pipe' });
        const app = packagedApp(output);
        if (process.platform === 'win32') return await provide(app);
        // As on a user's PATH.
        symlinkSync(app.command, join(output, 'muster'));
        await provide({ ...app, command: join(output, 'muster') });
      } finally {
        rmSync(output, { recursive: true, force: true, maxRetries: 5 });
      }
    },
    { scope: 'worker', timeout: 600_000 },
  ],
  // oxlint-disable-next-line no-empty-pattern -- as above
  prepare: async ({}, provide) => {
    let app: App | undefined;
    await provide(
      async (script, settings) => (app = new App(await startModelServer(script), { files: FILES, settings })),
    );
    await app?.dispose();
    expect(app?.server.rejected).toEqual([]);
  },
});

test("the package has its fuses set, and only this system's binaries", async ({ packaged }) => {
  const on = Object.entries(await readFuses(packaged.executable)).filter(([, state]) => state !== false);
  expect(on.map(([name]) => name)).toEqual([
    'runAsNode',
    'enableCookieEncryption',
    'enableEmbeddedAsarIntegrityValidation',
    'onlyLoadAppFromAsar',
  ]);

  const unpacked = (path: string) => readdirSync(join(packaged.resources, 'app.asar.unpacked/node_modules', path));
  expect(unpacked('node-pty/prebuilds')).toEqual([`${process.platform}-${process.arch}`]);
  const own = new RegExp(`^(linux|mac|win)-${process.arch}(-vulkan|-metal)?$`);
  expect(unpacked('@node-llama-cpp').filter((name) => !own.test(name))).toEqual([]);
});

test('the packaged window runs a delegation with a terminal, grep and a web page', async ({ packaged, prepare }) => {
  await using site = createServer((_request, response) =>
    response
      .setHeader('content-type', 'text/html')
      .end('<p>Pears are <a href="https://example.com/pears">ripe</a>.</p>'),
  );
  await once(site.listen(0, '127.0.0.1'), 'listening');
  const host = `127.0.0.1:${(site.address() as AddressInfo).port}`;
  const app = await prepare(delegation({ name: 'web_fetch', args: { url: `http://${host}/` } }), {
    mode: 'hands-off',
    web: { allowPrivate: [host] },
  });

  // Playwright's own launch needs Node's inspector, which a fuse has turned off.
  const asRoot = process.getuid?.() === 0 ? ['--no-sandbox'] : [];
  const running = start(app, packaged.executable, [
    app.project,
    '--remote-debugging-port=0',
    '--disable-gpu',
    ...asRoot,
  ]);
  try {
    await expect.poll(() => running.printed.err).toMatch(/ws:\S+\s/);
    const browser = await chromium.connectOverCDP(/ws:\S+/.exec(running.printed.err)![0]);
    const [context] = browser.contexts();
    app.page = context.pages()[0] ?? (await context.waitForEvent('page'));
    await app.send('Have a look');
    await expect(app.chat).toContainText('quince 7');
  } finally {
    running.child.kill();
    await running;
  }
  expect(app.server.requests.find(({ first, step }) => first === 'Look' && step === 1)?.results).toEqual([
    expect.stringContaining('commit'),
    expect.stringContaining('quince 7'),
    expect.stringContaining('[ripe](https://example.com/pears)'),
  ]);
  expect(app.read('made.txt')?.trim()).toBe(app.git('hash-object', 'README.md').trim());
});

test('the packaged command line has the agents and the built-in model', async ({ packaged, prepare }, info) => {
  const model = info.outputPath('tiny.gguf');
  writeTinyModel(model, ['Good', ' morning']);
  const app = await prepare(() => 'Unused.', {
    builtin: { files: [model], threads: 1, gpu: false, sequences: 1, contextWindow: 32_768 },
    delegation: { enabled: false },
    mode: 'read-only',
  });
  const muster = (...args: string[]) => start(app, packaged.command, args, NO_DISPLAY);

  const { agents } = JSON.parse((await muster('agents', '--json')).out);
  expect(agents).toHaveLength(readdirSync(join(import.meta.dirname, '../agents')).length);
  expect(await muster('run', '--model', 'builtin/tiny', 'Hello')).toMatchObject({ code: 0, out: 'Good morning\n' });
});

test('the packaged command line reads documents', async ({ packaged, prepare }) => {
  const notebook = JSON.stringify({ cells: [{ cell_type: 'code', source: 'plums = 3' }] });
  const files = {
    'a.pdf': pdf(['請求書']),
    'b.docx': docx('Pears'),
    'c.ipynb': notebook,
    'd.docx': docx().subarray(0, 99),
  };
  const calls = Object.keys(files).map((path) => ({ name: 'read_file', args: { path } }));
  const app = await prepare(({ step, results }) => (step ? results.join('\n') : { calls }));
  for (const [path, bytes] of Object.entries(files)) writeFileSync(join(app.project, path), bytes);
  expect(await start(app, packaged.command, ['run', 'Read them'], NO_DISPLAY)).toMatchObject({
    code: 0,
    out: expect.stringMatching(/請求書[^]*Pears[^]*\tplums = 3[^]*d\.docx cannot be read: it is damaged/),
  });
});

test('Ctrl+C on the packaged command line acts as Stop', async ({ packaged, prepare }) => {
  test.skip(process.platform === 'win32', 'Windows has no such signals');
  const script = delegation();
  const app = await prepare((request) => (request.step ? { hold: new Promise(() => {}) } : script(request)));
  const running = start(app, packaged.command, ['run', '--mode', 'hands-off', '--json', 'Have a look'], NO_DISPLAY);
  await app.server.waitFor(({ first, step }) => first === 'Look' && step === 1);
  process.kill(-running.child.pid!, 'SIGINT');
  const { code, out, err } = await running;
  expect({ code, made: app.read('made.txt') }).toEqual({ code: 130, made: null });
  expect(err).toBe('Stopped. Saving the work so far…\n');
  expect(lastLine(out).runs).toMatchObject([{ state: 'aborted', landing: 'pending', files: ['made.txt'] }]);
});
