import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { fixture, PLAIN, run, stubbornProcesses } from '../testing/fixture';
import { standInForWindowsShells } from '../testing/windows-shells';
import { Screen } from '../user/screen';
import { endingOf } from './ending';
import { MARK_VARIABLE, newMark } from './process-marks';

/** Each line starts one sleeper, which only one of the platform's ways of finding a process can find. */
const HARD_TO_FIND = {
  darwin: (sleep: string) => [
    // A descendant in a session of its own, an orphan in the shell's group, and a daemon whose environment shows.
    `setsid ${sleep} &`,
    `(trap '' HUP; ${sleep} &)`,
    `(ELECTRON_RUN_AS_NODE=1 setsid '${process.execPath}' -e 'require("child_process").execSync("exec ${sleep}")' &)`,
  ],
  win32: (sleep: string) => [
    // A descendant with no mark, a script whose parent has gone, and a child with no mark of such a script.
    `env -i /usr/bin/setsid /bin/${sleep} &`,
    `(setsid ${sleep} &)`,
    `(setsid sh -c 'env -i /bin/${sleep}; :' &)`,
  ],
};

function sleepers(platform: keyof typeof HARD_TO_FIND) {
  const { sleep, find, started } = stubbornProcesses();
  onTestFinished(() => find().forEach(({ pid }) => process.kill(pid, 'SIGKILL')));
  return { command: `${HARD_TO_FIND[platform](sleep).join('\n')}\nwait`, find, started };
}

const POLL = { timeout: 20_000, interval: 10 };

describe.runIf(process.platform === 'linux').each(['darwin', 'win32'] as const)('on %s', (platform) => {
  test("Stop ends all that a command started, and nothing of another terminal's", async () => {
    const { open } = fixture(PLAIN, { platform });
    const [stopped, other] = [sleepers(platform), stubbornProcesses()];
    const stop = new AbortController();
    await run(open(), `${other.sleep} &`);
    const running = run(open(), stopped.command, { signal: stop.signal }).catch(() => null);
    await stopped.started();
    stop.abort();
    await running;
    await expect.poll(stopped.find, POLL).toEqual([]);
    expect(other.find()).toHaveLength(1);
  });

  test('a piped program ends with all that it started', async () => {
    const { command, started, find } = sleepers(platform);
    const program = await fixture(PLAIN, { platform })
      .open()
      .spawn({ file: 'sh', args: ['-c', command] });
    await started();
    await program[Symbol.asyncDispose]();
    await expect.poll(find, POLL).toEqual([]);
  });
});

describe.runIf(process.platform === 'linux')('on macOS', () => {
  test("the user's terminal ends with a job that has left its shell, and has only the terminal in common", async () => {
    const { open } = fixture(PLAIN, { platform: 'darwin' });
    vi.stubEnv('SHELL', '/bin/sh');
    const { sleep, find } = stubbornProcesses();
    const screen = new Screen();
    const shell = await open().interact(screen);
    screen.type(`(trap '' HUP; ${sleep} &)\n`);
    await expect.poll(find, POLL).toHaveLength(1);
    await shell[Symbol.asyncDispose]();
    await expect.poll(find, POLL).toEqual([]);
  });

  test('a suspension freezes what a shell started, and its processes are listed with their parents', async () => {
    fixture(PLAIN, { platform: 'darwin' });
    const { child, ending, sleeper } = await startMarked('darwin');
    expect(await ending.processes!()).toEqual(
      new Map([
        [String(child.pid), String(process.pid)],
        [String(sleeper()!.pid), String(child.pid)],
      ]),
    );
    await ending.pause!('STOP');
    await expect.poll(() => sleeper()?.state).toBe('T');
    await ending.kill(child.pid!);
    expect(sleeper()).toBeUndefined();
  });
});

test.runIf(process.platform === 'linux').each(['linux', 'darwin'] as const)(
  'on %s, the port of a large program is free as soon as it has been killed',
  async (platform) => {
    fixture(PLAIN, { platform });
    const mark = newMark();
    const ending = endingOf(platform, mark);
    // The system frees the memory, where the mark is, before it closes the port.
    const script = `globalThis.held = Buffer.alloc(2 ** 29, 1);
      const server = require('net').createServer().listen(0, '127.0.0.1', () => process.send(server.address().port));`;
    const child = spawn(process.execPath, ['-e', script], {
      env: { ...process.env, [MARK_VARIABLE]: mark },
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    });
    const [port] = await once(child, 'message');
    await ending.kill(null);
    await using next = createServer().listen(port, '127.0.0.1');
    await once(next, 'listening');
    expect(next.address()).toMatchObject({ port });
  },
);

test.runIf(process.platform === 'linux')('on Windows without Git Bash, a tree is still ended', async () => {
  standInForWindowsShells({ bash: false });
  const { child, ending, sleeper } = await startMarked('win32');
  await ending.kill(child.pid!);
  await expect.poll(sleeper, POLL).toBeUndefined();
  await expect.poll(() => child.signalCode, POLL).toBe('SIGKILL');
});

async function startMarked(platform: keyof typeof HARD_TO_FIND) {
  const mark = newMark();
  const ending = endingOf(platform, mark);
  const { sleep, find } = stubbornProcesses();
  const script = 'require("child_process").execFileSync("sleep", [process.argv[1]])';
  const child = spawn(process.execPath, ['-e', script, sleep.split(' ')[1]!], {
    env: { ...process.env, [MARK_VARIABLE]: mark },
    stdio: 'ignore',
  });
  await once(child, 'spawn');
  await expect.poll(find, POLL).toHaveLength(1);
  return { child, ending, sleeper: () => find().at(0) };
}
