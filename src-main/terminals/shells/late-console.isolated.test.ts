import type * as childProcess from 'node:child_process';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { processes } from '../../common/testing/processes';
import { fixture, PLAIN, run } from '../testing/fixture';
import { startPty } from './pty';

const gate = join(tmpdir(), `muster-console-${process.pid}`);

vi.mock('node:child_process', async (original) => {
  const real = await original<typeof childProcess>();
  const execArgv = ['--require', join(import.meta.dirname, '..', 'testing', 'fixtures', 'late-console.cjs')];
  const fork = (file: string, options: childProcess.ForkOptions) =>
    real.fork(file, { ...options, execArgv, env: { ...options.env, CONSOLE_GATE: gate } });
  return { ...real, fork };
});

const connect = () => writeFileSync(gate, '');
const connecting = () => vi.waitUntil(() => existsSync(`${gate}.waiting`), { timeout: 30_000, interval: 5 });

afterEach(() => [gate, `${gate}.waiting`].forEach((file) => rmSync(file, { force: true })));

describe.runIf(process.platform === 'linux')('a console of Windows, whose id is 0 at first', () => {
  const platform = 'win32';

  test("is handed over with its program's id, and with one variable of each name", async () => {
    const { promise: exited, resolve: onExit } = Promise.withResolvers<number>();
    let text = '';
    const program = { file: '/bin/sh', args: ['-c', 'echo "<$$>"; read -r _'], env: { Pager: 'less', PAGER: 'cat' } };
    const starting = startPty(program, { onOutput: (chunk) => (text += chunk), onExit }, { platform });
    await connecting();
    connect();
    const pty = await starting;
    await expect.poll(() => text).toContain(`<${pty.pid}>`);
    const options = JSON.parse(readFileSync(`${gate}.waiting`, 'utf8'));
    expect([options.env, options.useConptyDll]).toEqual([{ PAGER: 'cat' }, true]);
    pty.close();
    await exited;
  });

  test('names the error when its program does not start', async () => {
    connect();
    const starting = startPty({ file: '/missing.exe', args: [] }, { onOutput() {}, onExit() {} }, { platform });
    await expect(starting).rejects.toThrow('Windows did not start it (error 2)');
  });

  test('runs nothing after a Stop that came before the id, and leaves no shell', async () => {
    const { open, root } = fixture(PLAIN, { platform });
    const terminal = open();
    const stop = new AbortController();
    const running = run(terminal, 'touch ran', { signal: stop.signal }).catch(() => null);
    await connecting();
    stop.abort();
    const closing = terminal[Symbol.asyncDispose]();
    connect();
    await Promise.all([running, closing]);

    expect(existsSync(join(root, 'ran'))).toBe(false);
    expect(processes().filter(({ command }) => command.includes(process.env.ProgramFiles!))).toEqual([]);
  });
});
