import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test as base } from '@playwright/test';
import { App, expect } from '../e2e/helpers/app.ts';
import { type Script, startModelServer } from '../e2e/model-server/server.ts';
import { readFuses } from '../scripts/package/fuses.js';
import { packagedApp } from '../scripts/package/layout.js';
import { delegation, FILES, lastLine, start } from '../scripts/testing/shipped.ts';
import { writeTinyModel } from '../src-main/models/built-in/testing/tiny-model.ts';
import { docx, pdf } from '../src-main/tools/testing/documents.ts';
import { DEBIAN_KEYS, fetchAppArmor } from './desktop/apparmor.ts';
import { type Machine, privateMachine } from './desktop/machine.ts';
import { AS_THIS_USER, attach, FOR_ATTACHING } from './desktop/window.ts';
import { fromDebian } from './projects/toolchains.ts';

const NO_DISPLAY = { DISPLAY: '', WAYLAND_DISPLAY: '' };

const test = base.extend<
  { prepare: (script: Script, settings?: Record<string, unknown>) => Promise<App> },
  { packaged: ReturnType<typeof packagedApp> & { output: string } }
>({
  packaged: [
    // oxlint-disable-next-line no-empty-pattern -- Playwright reads a fixture's dependencies from this pattern
    async ({}, provide) => {
      // Outside the checkout, a package that was left out cannot be found in a folder above.
      const output = realpathSync(mkdtempSync(join(tmpdir(), 'muster packaged ')));
      try {
        const script = join(import.meta.dirname, '../scripts/package.js');
        const kind = process.platform === 'linux' ? '--quick' : '--dir';
        execFileSync(process.execPath, [script, kind, '--output', output], { stdio: 'pipe' });
        const app = { ...packagedApp(output), output };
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

  await using _window = await attach(
    app,
    start(app, packaged.executable, [app.project, ...FOR_ATTACHING, ...AS_THIS_USER]),
  );
  await app.send('Have a look');
  await expect(app.chat).toContainText('quince 7');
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

test('the packaged command line serves MCP, and prints nothing else', async ({ packaged, prepare }) => {
  const app = await prepare(delegation());
  const server = start(app, packaged.command, ['mcp', '--mode', 'hands-off'], NO_DISPLAY);
  const params = { name: 'subagent', arguments: { tasks: [{ goal: 'Look' }] } };
  server.child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params })}\n`);
  await expect.poll(() => server.printed.out).toContain('quince 7');
  server.child.stdin.end();
  const { code, out } = await server;
  expect({ code, answer: JSON.parse(out) }).toMatchObject({ code: 0, answer: { id: 1, result: { isError: false } } });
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

test.describe('installed on Linux', () => {
  test.skip(process.platform !== 'linux' || process.getuid?.() !== 0, 'Only root can make the private machine');
  test.beforeAll(() => fromDebian('libnotify4', 'libsecret-1-0', 'xdg-utils', 'desktop-file-utils'));

  const PROFILE = '/etc/apparmor.d/muster';
  const fileIn = (output: string, ending: string) =>
    join(
      output,
      readdirSync(output).find((name) => name.endsWith(ending))!,
    );

  /** Runs a delegation on the command line and in the window, and the doctor, as a user who is not root. */
  async function useMuster(machine: Machine, app: App, command: string, executable: string): Promise<void> {
    const run = await machine.asUser(app, [command, 'run', '--json', 'Have a look'], NO_DISPLAY);
    expect(run).toMatchObject({ code: 0, out: expect.stringContaining('"kind":"sandbox"') });
    expect(lastLine(run.out).runs).toMatchObject([{ landing: 'landed', files: ['made.txt'] }]);
    expect(app.read('made.txt')).toMatch(/^[0-9a-f]{40}\n$/);

    const doctor = await machine.asUser(app, [command, 'doctor', '--json'], NO_DISPLAY);
    const { checks } = JSON.parse(doctor.out) as { checks: { ok: boolean }[] };
    expect({ code: doctor.code, failed: checks.filter(({ ok }) => !ok) }).toEqual({ code: 0, failed: [] });

    rmSync(join(app.project, 'made.txt'));
    // Nothing turns Chromium's own sandbox off here.
    await using _window = await attach(app, machine.asUser(app, [executable, app.project, ...FOR_ATTACHING]));
    await app.button('New chat').first().click();
    await expect(app.chat).toBeHidden();
    await app.send('Have a look');
    await expect(app.chat).toContainText('quince 7');
    expect(app.read('made.txt')).toMatch(/^[0-9a-f]{40}\n$/);
  }

  test('the .deb works for an ordinary user, and is removed whole', async ({ packaged, prepare }) => {
    await using machine = await privateMachine();
    const { asRoot } = machine;
    asRoot('dpkg --install "$1"', fileIn(packaged.output, '.deb'));
    const paths = asRoot('dpkg --listfiles muster | grep -i muster').split('\n');
    const unusual = `find "$@" -maxdepth 0 ! -type l ! \\( -user root -group root \\( -perm 644 -o -perm 755 \\) \\) -printf '%u %m %p'`;
    expect(asRoot(unusual, ...paths)).toBe('root 4755 /opt/Muster/chrome-sandbox');
    const entry = '/usr/share/applications/muster-app.desktop';
    expect(asRoot('desktop-file-validate "$1"', entry)).toBe('');

    const executable = /^Exec=(\S+)/m.exec(asRoot('cat "$1"', entry))![1];
    await useMuster(machine, await prepare(delegation(), { mode: 'hands-off' }), 'muster', executable);

    asRoot('dpkg --remove muster');
    expect(asRoot('ls -d "$@" 2>/dev/null || true', ...paths)).toBe('');
  });

  test('the .tar.gz works for an ordinary user, from a folder of theirs', async ({ packaged, prepare }) => {
    await using machine = await privateMachine();
    const app = await prepare(delegation(), { mode: 'hands-off' });
    const folder = join(app.home, '..', 'my apps');
    mkdirSync(folder);
    execFileSync('tar', ['-xf', fileIn(packaged.output, '.tar.gz'), '-C', folder]);
    symlinkSync(join(folder, 'Muster/resources/bin/muster'), join(folder, 'muster-link'));
    await useMuster(machine, app, join(folder, 'muster-link'), join(folder, 'Muster/muster-app'));
  });

  test("the .deb's AppArmor profile arrives with AppArmor 4, outlasts an upgrade and leaves with it", async ({
    packaged,
  }) => {
    test.skip(!existsSync(DEBIAN_KEYS), "The parsers come from Debian's archive");
    await using machine = await privateMachine();
    const { asRoot } = machine;
    const installAppArmor = fetchAppArmor(machine);
    const installMuster = () => asRoot('dpkg --install "$1"', fileIn(packaged.output, '.deb'));
    const profiles = () => asRoot(`find /etc/apparmor.d -name 'muster*'`);

    installAppArmor(3);
    installMuster();
    expect(profiles()).toBe('');
    expect(() => asRoot('muster --apparmor | sh')).toThrow('Nothing was changed');
    expect(profiles()).toBe('');

    installAppArmor(4);
    expect(profiles()).toBe(PROFILE);
    installMuster();
    expect(asRoot('apparmor_parser --names "$1"', PROFILE)).toBe('muster');
    asRoot('dpkg --remove muster');
    expect(profiles()).toBe('');
  });
});
