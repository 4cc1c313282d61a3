import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { runThroughStarter, type Command } from './starter';

function folder() {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'muster-starter-')));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  return dir;
}

const run = (script: string, more: Partial<Command> = {}, ...args: string[]) =>
  runThroughStarter({
    program: 'sh',
    args: ['-c', script, 'sh', ...args],
    cwd: tmpdir(),
    inherited: { PATH: process.env.PATH },
    env: {},
    ...more,
  });
const isAlive = (pid: unknown) =>
  existsSync(`/proc/${Number(pid)}`) && !readFileSync(`/proc/${Number(pid)}/stat`, 'utf8').includes(') Z ');

describe.runIf(process.platform === 'linux')('the shell that starts commands', () => {
  test('passes on any argument, variable, folder name and input as it is', async () => {
    const top = folder();
    const text = fc.string({ unit: fc.constantFrom(...'\'"`$()\\;&|<>*?~#!%-= \n\té😀ab0'.match(/./gsu)!) });
    await fc.assert(
      fc.asyncProperty(text, text, text, fc.uint8Array(), async (argument, value, name, bytes) => {
        const cwd = join(top, `-${name}`);
        mkdirSync(cwd, { recursive: true });
        const more = { cwd, env: { VALUE: value }, input: Buffer.from(bytes).toString('latin1') };
        const finished = await run('cat; printf "%s/%s/" "$1" "$VALUE" >&2; pwd -P >&2; exit 3', more, argument);
        expect(finished).toEqual({
          exitCode: 3,
          stdout: Buffer.from(bytes),
          stderr: Buffer.from(`${argument}/${value}/${cwd}\n`),
        });
      }),
      { seed: 7, numRuns: 60 },
    );
  });

  test('keeps nothing of one command for the next, and returns long output whole', async () => {
    await run('true', { env: { VALUE: 'old' }, input: 'unread' });
    const finished = await run('printf "$VALUE"; cat; head -c 3000000 /dev/zero');
    expect(finished?.stdout.equals(Buffer.alloc(3_000_000))).toBe(true);
  });

  test('starts nothing when the program or the folder is missing, or the command cannot be written', async () => {
    const cwd = folder();
    expect(await run('touch ran', { cwd, program: 'no-such-program' })).toBeNull();
    expect(await run(`touch ${cwd}/ran`, { cwd: join(cwd, 'gone') })).toBeNull();
    expect(await run('touch ran', { cwd }, 'a\0b')).toBeNull();
    expect(existsSync(join(cwd, 'ran'))).toBe(false);
  });

  test('ends its command on an abort', async () => {
    const cwd = folder();
    const controller = new AbortController();
    const running = run('echo $$ > new; mv new pid; exec sleep 600', { cwd, signal: controller.signal });
    await expect.poll(() => existsSync(join(cwd, 'pid')), { timeout: 20_000 }).toBe(true);
    controller.abort();
    expect((await running)?.exitCode).toBeNull();
    await expect.poll(() => isAlive(readFileSync(join(cwd, 'pid'))), { timeout: 20_000 }).toBe(false);
  });

  test('leaves when it has nothing to do', async () => {
    const pid = Number((await run('echo $PPID'))?.stdout);
    expect(pid).toBeGreaterThan(1);
    await expect.poll(() => existsSync(`/proc/${pid}`), { timeout: 20_000 }).toBe(false);
  });
});
