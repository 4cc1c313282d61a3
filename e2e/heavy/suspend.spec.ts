import { resolve } from 'node:path';
import { spawn } from 'node-pty';
import { processes } from '../../src-main/common/testing/processes.ts';
import { expect, test } from '../helpers/fixtures.ts';
import { delegate, play, shell } from '../helpers/play.ts';

test.skip(process.platform !== 'linux', 'A process is found in /proc.');

/** The state letters of the processes with exactly this command line. */
function statesOf(...words: string[]): string[] {
  return processes().flatMap(({ command, state }) => (command === `${words.join('\0')}\0` ? [state] : []));
}

function childOf(pid: number): number {
  return processes().find(({ parent }) => parent === pid)!.pid;
}

test("Ctrl+Z freezes a run's commands, fg lets them go on, and Ctrl+C twice still gives the result", async ({
  prepare,
}) => {
  const seconds = `600.${process.pid}`;
  const script = play({ 'Do it': [delegate('Wait')], Wait: [shell(`echo a > a.txt; sleep ${seconds}`)] });
  const app = await prepare({ script });
  const env = {
    ...process.env,
    MUSTER_HOME: app.home,
    HISTFILE: '',
    NODE: process.execPath,
    BIN: resolve(import.meta.dirname, '../../bin/muster.js'),
  };
  const terminal = spawn('bash', ['--norc', '-i'], { cwd: app.project, env });
  let screen = '';
  terminal.onData((text) => (screen += text));
  try {
    terminal.write(`"$NODE" "$BIN" run --mode hands-off --json 'Do it'\r`);
    await expect.poll(() => statesOf('sleep', seconds)).toEqual(['S']);
    terminal.write('\u001a');
    await expect.poll(() => [screen.includes('Stopped'), statesOf('sleep', seconds)]).toEqual([true, ['T']]);
    terminal.write('fg; echo "code $?"\r');
    await expect.poll(() => statesOf('sleep', seconds)).toEqual(['S']);
    // Saving takes only a moment, so the app is held still until the second Ctrl+C has come.
    const electron = childOf(childOf(terminal.pid));
    process.kill(electron, 'SIGSTOP');
    try {
      terminal.write('\u0003');
      await expect.poll(() => screen).toContain('Saving the work');
      terminal.write('\u0003');
      await expect.poll(() => screen).toMatch(/Saving the work[^]*\^C/);
    } finally {
      process.kill(electron, 'SIGCONT');
    }
    await expect.poll(() => screen).toMatch(/"type":"result".*"state":"aborted".*"files":\["a.txt"\]/);
    await expect.poll(() => screen).toContain('code 130');
    expect([statesOf('sleep', seconds), app.read('a.txt')]).toEqual([[], null]);
  } finally {
    terminal.kill();
  }
});
