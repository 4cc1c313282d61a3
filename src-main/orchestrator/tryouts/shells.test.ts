import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { FOLDER_TERMINAL } from '../../../src-shared/tryouts';
import { delegates, harness, writes } from '../testing/harness';
import { terminalOf, tryOut } from '../testing/trying';

const SERVER = `const port = process.argv[2] ?? process.env.PORT;
console.log('Open http://localhost:' + port + '/shop');
const server = require('http').createServer((_, response) => response.end(require('dep')));
server.on('error', ({ code }) => (console.log(code), setInterval(() => {}, 1000))).listen(port, '127.0.0.1');`;

async function pending() {
  const app = await harness(
    { main: [delegates([{ goal: 'A' }]), 'ok'], A: [writes('server.cjs', SERVER), 'done'] },
    {
      files: { '.gitignore': 'node_modules\n', 'readme.md': 'hello\n' },
      settings: { mode: 'work-along', delegation: { toolsets: ['read', 'write'] } },
    },
  );
  app.write({ 'node_modules/dep/index.js': "module.exports = 'from the dependency';" });
  await app.turn();
  return app;
}

test("a tryout's shell has the user's surroundings, and cannot harm them", async () => {
  const app = await pending();
  const tryout = await tryOut(app, 'A');
  const before = app.contents();
  expect(await tryout.run('git status --short; echo "[$GCM_INTERACTIVE]"')).toMatch(/server\.cjs\n\[\]/);
  expect(tryout.read('node_modules/dep/index.js')).toContain('from the dependency');
  expect(await tryout.look()).toMatchObject({ isConfined: true, isRunning: true });

  await tryout.run(`echo broken > node_modules/dep/index.js; echo mine > ${app.dir}/readme.md`);
  expect(app.contents()).toEqual(before);
  expect(app.read('node_modules/dep/index.js')).toContain('from the dependency');
  await app.command('terminal.stop', { terminalId: tryout.tryoutId });
  await app.command('terminal.start', { terminalId: tryout.tryoutId });
  expect(await tryout.run('cat node_modules/dep/index.js')).toBe('broken');

  await app.command('terminal.resize', { terminalId: tryout.tryoutId, cols: 91, rows: 17 });
  expect(await tryout.run('stty size')).toBe('17 91');
});

test("a server is offered only on a port that is the tryout's own, and Stop ends it", async () => {
  const app = await pending();
  const other = createServer((_, response) => response.end('other')).listen(0, '127.0.0.1');
  onTestFinished(() => void other.close());
  await once(other, 'listening');
  const tryout = await tryOut(app, 'A');
  const taken = `http://localhost:${other.address().port}/shop`;
  await tryout.type(`node server.cjs ${other.address().port}\r`);
  await tryout.shows(/EADDRINUSE/);
  expect((await tryout.look()).addresses).toEqual([]);
  await expect(app.command('tryout.browse', { tryoutId: tryout.tryoutId, url: taken })).rejects.toThrow('no longer');

  await tryout.type('\x03');
  await tryout.shows(/\^C\n.*\S/);
  await tryout.type('setsid node server.cjs &\r');
  const url = await tryout.addresses();
  expect(url).toMatch(/^http:\/\/localhost:\d+\/shop$/);
  expect(await (await fetch(url)).text()).toBe('from the dependency');
  expect(app.engine.jobs()).toMatchObject([{ isTryout: true, command: 'A' }]);

  await app.stop();
  await expect(fetch(url)).rejects.toThrow('fetch failed');
  expect(app.engine.jobs()).toEqual([]);
});

test("the folder's shell is the user's own: it is not confined, records nothing, and ends only with the app", async () => {
  // The shell must not read the profile of whoever runs the tests, or write to their history.
  vi.stubEnv('SHELL', '/bin/sh');
  onTestFinished(() => void vi.unstubAllEnvs());
  const app = await harness({});
  await app.command('terminal.start', { terminalId: FOLDER_TERMINAL });
  const terminal = terminalOf(app, FOLDER_TERMINAL);
  await terminal.run('echo mine > readme.md; echo outside > ../outside.txt');
  expect([app.read('readme.md'), app.read('../outside.txt'), app.journal.record]).toEqual(['mine\n', 'outside\n', []]);

  const pid = Number(await terminal.run('(nohup sleep 600 >/dev/null 2>&1 & echo $!)'));
  const state = () => readFileSync(`/proc/${pid}/stat`, 'utf8').split(' ')[2];
  await app.stop();
  expect(await terminal.run('echo still here')).toBe('still here');
  await app.engine.close();
  expect(await Promise.try(state).catch(() => 'Z')).toBe('Z');
});

test('the editor gets the real folder, and one that cannot start is explained', async () => {
  const app = await pending();
  const { tryoutId: terminalId, dir } = await tryOut(app, 'A');
  const opened = join(app.home, 'opened');
  app.set('editor', `printf %s >'${opened}'`);
  await app.command('terminal.openEditor', { terminalId });
  await vi.waitFor(() => expect(readFileSync(opened, 'utf8')).toBe(dir));
  app.set('editor', 'no-such-editor');
  await expect(app.command('terminal.openEditor', { terminalId })).rejects.toThrow(/was not found.*Settings → General/);
});
