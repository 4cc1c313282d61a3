import { spawn, type ChildProcess } from 'node:child_process';
import { randomInt } from 'node:crypto';
import pLimit from 'p-limit';
import type { Environment } from '../environment';
import { type Program, runProgram } from '../program';
import sweepScript from './sweep.sh?raw';

/** Holds the mark by which sweep.sh knows the processes of one shell. */
export const MARK_VARIABLE = 'AGENT_PROCESS_MARK';

/** The signals that freeze a process and let it go on. */
export type Pausing = 'STOP' | 'CONT';
type Signal = Pausing | 'HUP';

const prefix = String(randomInt(1e9, 1e10));
let issued = 0;
let watchdog: ChildProcess | null = null;
let watched = 0;
const sweeps = pLimit(1);
let waiting: { marks: string[]; signal: Signal | undefined; done: Promise<unknown> } | null = null;

/** Makes a mark. It is all digits, since it is also set as a resource limit. This process's marks share a prefix. */
export function newMark(): string {
  return prefix + String(issued++ % 1e7).padStart(7, '0');
}

/** Returns the arguments with which `sh` kills the processes that have one of these marks, or signals them. */
export function sweepArguments(marks: readonly string[], signal?: Signal): string[] {
  return ['-c', sweepScript, 'sweep', `(${marks.join('|')})`, ...(signal ? [signal] : [])];
}

/** Maps each process with this mark to its parent. `sh` starts a shell where they run, such as in a container. */
export async function markedProcesses(
  mark: string,
  sh: Program = { file: '/bin/sh', args: [], env: sweepEnvironment() },
): Promise<Map<string, string>> {
  const { ok, text } = await runProgram({ ...sh, args: [...sh.args, ...sweepArguments([mark]), 'list'] });
  const lines = ok ? [...text.matchAll(/^(\d+) +(\d+)/gm)] : [];
  return new Map(lines.map(([, pid = '', parent = '']) => [pid, parent]));
}

/** Kills or signals the marked processes. A sweep reads every process, so waiting calls of one kind share one. */
export async function sweep(mark: string, signal?: Signal): Promise<void> {
  if (!waiting || waiting.signal !== signal) {
    const marks: string[] = [];
    const done = sweeps(() => {
      if (waiting?.marks === marks) waiting = null;
      return runProgram({ file: '/bin/sh', args: sweepArguments(marks, signal), env: sweepEnvironment() });
    });
    waiting = { marks, signal, done };
  }
  waiting.marks.push(mark);
  await waiting.done;
}

/** Until this is disposed of, the death of this process, even by SIGKILL, kills every process that it has marked. */
export function sweepOnDeath(): Disposable {
  watchdog ??= startWatchdog();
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
function startWatchdog(): ChildProcess {
  const child = spawn('/bin/sh', ['-c', `read -r _\n${sweepScript}`, 'watchdog', prefix], {
    cwd: '/',
    detached: true,
    env: sweepEnvironment(),
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  const forget = (): void => {
    if (watchdog === child) watchdog = null;
  };
  return child.on('error', forget).on('exit', forget);
}

function sweepEnvironment(): Environment {
  return { PATH: `/usr/bin:/bin:${process.env.PATH ?? ''}`, LC_ALL: 'C' };
}
