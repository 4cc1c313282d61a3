import { describe, expect, test } from 'vitest';
import { processes } from '../../common/testing/processes';
import { fixture, outputOf, PLAIN, run, SANDBOXED, stubbornProcesses } from '../testing/fixture';
import { startPty } from './pty';

const hosts = () => processes().filter(({ parent, command }) => parent === process.pid && command.includes('pty-host'));

describe.runIf(process.platform === 'linux')('the process that holds the terminals', () => {
  describe.each([
    ['with no sandbox', PLAIN],
    ['in the sandbox', SANDBOXED],
  ])('%s', (_, backend) => {
    test('gives a shell neither its channel to the app nor another terminal', async () => {
      const { open } = fixture(backend);
      await run(open(), 'true');
      const descriptors = await outputOf(open(), 'ls -l /proc/$$/fd');
      expect(descriptors).toMatch(/ 1 -> \/dev\/pts\//);
      expect(descriptors).not.toMatch(/socket:|ptmx/);
    });

    test('may be killed: the command ends with all that it started, and the next has a new shell', async () => {
      const terminal = fixture(backend).open();
      await run(terminal, 'export KEPT=yes');
      const stubborn = stubbornProcesses();
      const running = run(terminal, `${stubborn.command}\nwait`);
      await stubborn.started();
      expect(hosts()).toHaveLength(1);
      process.kill(hosts()[0].pid, 'SIGKILL');

      expect(await running).toMatchObject({ exitCode: 137, timedOut: false });
      await expect.poll(stubborn.find, { timeout: 20_000 }).toEqual([]);
      expect(await outputOf(terminal, 'echo $KEPT')).toBe('yes\n');
    });
  });

  test('a shell that is killed while it saves its variables leaves those that it saved before', async () => {
    const terminal = fixture(PLAIN).open();
    await run(terminal, 'export KEPT=yes');
    expect(await run(terminal, 'export() { kill -9 $$; }')).toMatchObject({ exitCode: 137 });
    expect(await outputOf(terminal, 'echo $KEPT')).toBe('yes\n');
  });

  test('passes on a flood whole and in order', async () => {
    const count = 300_000;
    const whole = Array.from({ length: count }, (_, index) => `${index + 1}\r\n`).join('');
    const { promise: received, resolve } = Promise.withResolvers<void>();
    const { promise: exited, resolve: onExit } = Promise.withResolvers<number>();
    let text = '';
    const pty = await startPty(
      { file: '/bin/sh', args: ['-c', `stty -echo; seq ${count}; read code; exit $code`] },
      { onOutput: (chunk) => (text += chunk).length >= whole.length && resolve(), onExit },
    );
    await received;
    pty.write('7\n');
    expect(await exited).toBe(7);
    expect(text).toBe(whole);
  });

  test('names the cause when a terminal cannot start', async () => {
    const listener = { onOutput() {}, onExit() {} };
    await expect(startPty({ file: '/bin/sh', args: null }, listener)).rejects.toThrow(/not iterable/);
  });
});
