import { spawn, type ChildProcess } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { logSwallowed } from '../../common/diagnostics';
import { type Platform, THIS_PLATFORM } from '../../common/platform';
import { shellWord } from '../../common/shell-word';
import { windowsProgram } from '../../common/windows-programs';
import { macProgram } from '../paths';
import { type Program, runProgram } from '../program';
import { findGitBash } from './choice';
import sweepScript from './sweep.sh?raw';

/** Holds the mark by which sweep.sh knows the processes of one shell. */
export const MARK_VARIABLE = 'AGENT_PROCESS_MARK';

/** The signals that freeze a process and let it go on. */
export type Pausing = 'STOP' | 'CONT';
type Signal = Pausing | 'HUP' | 'INT';

const prefix = String(randomInt(1e9, 1e10));
let issued = 0;
let watchdog: ChildProcess | null = null;
let watched = 0;
const sweeps = pLimit(1);
let waiting: { marks: string[]; signal: Signal | undefined; platform: Platform; done: Promise<unknown> } | null = null;

/** Makes a mark. It is all digits, since it is also set as a resource limit. This process's marks share a prefix. */
export function newMark(): string {
  return prefix + String(issued++ % 1e7).padStart(7, '0');
}

/** Returns the arguments with which `sh` kills the processes that have one of these marks, or signals them. */
export function sweepArguments(marks: readonly string[], signal?: Signal): string[] {
  return ['-c', sweepScript, 'sweep', `(${marks.join('|')})`, ...(signal ? [signal] : [])];
}

/** Maps each process with this mark to its parent. `where` is a platform, or starts a shell in a container. */
export async function markedProcesses(
  mark: string,
  where: Platform | Program = THIS_PLATFORM,
): Promise<Map<string, string>> {
  const args = [...sweepArguments([mark]), 'list'];
  const program = typeof where === 'string' ? sweeper(where, args) : { ...where, args: [...where.args, ...args] };
  const { ok, text } = program ? await runProgram(program) : { ok: true, text: '' };
  const lines = ok ? [...text.matchAll(/^(\d+) +(\d+)/gm)] : [];
  return new Map(lines.map(([, pid = '', parent = '']) => [pid, parent]));
}

/** Kills or signals the marked processes. A sweep reads every process, so waiting calls of one kind share one. */
export async function sweep(mark: string, signal?: Signal, platform = THIS_PLATFORM): Promise<void> {
  if (!waiting || waiting.signal !== signal || waiting.platform !== platform) {
    const marks: string[] = [];
    const done = sweeps(async () => {
      if (waiting?.marks === marks) waiting = null;
      const program = sweeper(platform, sweepArguments(marks, signal));
      if (program && !(await runProgram(program)).ok) logSwallowed('sweeping processes', new Error('It failed.'));
    });
    waiting = { marks, signal, platform, done };
  }
  waiting.marks.push(mark);
  await waiting.done;
}

/** Until this is disposed of, the death of this process, even by SIGKILL, kills every process that it has marked. */
export function sweepOnDeath(platform = THIS_PLATFORM): Disposable {
  watchdog ??= startWatchdog(platform);
  watched++;
  const stack = new DisposableStack();
  stack.defer(() => {
    if (--watched > 0) return;
    watchdog?.kill('SIGKILL');
    watchdog = null;
  });
  return stack;
}

/** The watchdog sweeps once its input closes. Nothing is written to it, and it closes when this process dies. */
function startWatchdog(platform: Platform): ChildProcess | null {
  const program = sweeper(platform, ['-c', `read -r _\n${sweepScript}`, 'watchdog', prefix]);
  if (!program) return null;
  // On Windows, Node has the system kill each child that is not detached when this process dies.
  const child = spawn(program.file, program.args, {
    cwd: '/',
    detached: true,
    env: program.env,
    stdio: ['pipe', 'ignore', 'ignore'],
    windowsHide: true,
  });
  const forget = (): void => {
    if (watchdog === child) watchdog = null;
  };
  return child.on('error', forget).on('exit', forget);
}

/** Returns the `sh` that sweeps with these arguments, which begin with `-c`. Windows has one only with Git Bash. */
function sweeper(platform: Platform, args: readonly string[]): Program | null {
  if (platform !== 'win32') {
    const onMac = platform === 'darwin' && { SWEEP_ON: platform, SWEEP_PS: macProgram('/bin/ps') };
    return { file: '/bin/sh', args, env: { PATH: `/usr/bin:/bin:${process.env.PATH ?? ''}`, LC_ALL: 'C', ...onMac } };
  }
  const bash = findGitBash();
  if (!bash) return null;
  const tools = join(bash, '..', '..', 'usr', 'bin');
  const [, script, , ...words] = args;
  const env = {
    PATH: tools,
    LC_ALL: 'C',
    // Git's shell splits its command line by rules of its own, so the script goes in a variable.
    SWEEP: `set -- ${words.map(shellWord).join(' ')}\n${script}`,
    SWEEP_ON: platform,
    SWEEP_TASKKILL: windowsProgram('taskkill.exe').replaceAll('\\', '/'),
    // Without this, the switch `/f` would reach taskkill as the drive `F:/`.
    MSYS2_ARG_CONV_EXCL: '*',
  };
  return { file: join(tools, 'sh.exe'), args: ['-c', 'eval "$SWEEP"'], env };
}
