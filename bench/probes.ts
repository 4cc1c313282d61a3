import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import type { App } from '../e2e/helpers/app.ts';

export interface Activity {
  /** The command of each git process that was started. */
  git: string[];
  longestBlockMs: number;
}

/** Watches the main process from within, until the returned function is called. */
export async function watchMain(app: App): Promise<() => Promise<Activity>> {
  const watcher = await app.electron.evaluateHandle(async () => {
    // The debugger can run this in the middle of Node's own timer code, where setting or clearing a timer corrupts its
    // queue. So the timer is set after a trip to the disk, and clears itself.
    await process.getBuiltinModule('node:fs/promises').access('/');
    const channel = process.getBuiltinModule('node:diagnostics_channel').channel('muster:git');
    const git: string[] = [];
    const note = (command: unknown): void => void git.push(String(command));
    channel.subscribe(note);
    let last = performance.now();
    let longestBlockMs = 0;
    const tick = (): void => {
      longestBlockMs = Math.max(longestBlockMs, performance.now() - last);
      last = performance.now();
    };
    let isStopped = false;
    const timer = setInterval(() => (isStopped ? clearInterval(timer) : tick()), 5);
    return {
      stop() {
        tick();
        isStopped = true;
        channel.unsubscribe(note);
        return { git, longestBlockMs };
      },
    };
  });
  return () => watcher.evaluate((running) => running.stop());
}

export function readProc(pid: string, name: string): string {
  try {
    return readFileSync(`/proc/${pid}/${name}`, 'utf8');
  } catch {
    // It has ended.
    return '';
  }
}

export interface ProcessState {
  pid: string;
  name: string;
  parent: string;
  /** The processor time, with that of its ended children, in hundredths of a second. */
  ticks: number;
}

export function stateOf(pid: string): ProcessState {
  const [, name = '', rest = ''] = /\((.*)\) (.*)/.exec(readProc(pid, 'stat')) ?? [];
  const fields = rest.split(' ');
  return { pid, name, parent: fields[1], ticks: fields.slice(11, 15).reduce((sum, text) => sum + Number(text), 0) };
}

export function allPids(): string[] {
  return readdirSync('/proc').filter((name) => /^\d+$/.test(name));
}

/** Lists the app's process and all below it: the window, sandboxes, shells and git. It works only on Linux. */
export function processesOf(app: App): ProcessState[] {
  const all = allPids().map(stateOf);
  const found = all.filter(({ pid }) => pid === String(app.electron.process().pid));
  for (const { pid } of found) found.push(...all.filter(({ parent }) => parent === pid));
  return found;
}

/** Returns the app's processor time, with that of its ended children. The kernel counts in hundredths of a second. */
export function cpuSeconds(app: App): number {
  return processesOf(app).reduce((sum, { ticks }) => sum + ticks, 0) / 100;
}

/** Returns the processes' proportional set size, in which a page that processes share counts once. */
export function pssMiB(processes: readonly { pid: string | number }[]): number {
  const kibOf = (pid: string): number => Number(/^Pss: +(\d+)/m.exec(readProc(pid, 'smaps_rollup'))?.[1] ?? 0);
  return processes.reduce((sum, { pid }) => sum + kibOf(String(pid)), 0) / 1024;
}

export function memoryMiB(app: App): number {
  return pssMiB(processesOf(app));
}

export function liveSandboxes(app: App): number {
  return processesOf(app).filter(({ name }) => name === 'bwrap').length;
}

/** Returns the size of the blocks that a folder takes on disk, in which a file with several names counts once. */
export function diskMiB(dir: string, ...options: string[]): number {
  // The kernel makes an overlay's work folder unreadable, which the root of a user namespace can read all the same.
  const args = [
    '--user',
    '--map-root-user',
    'du',
    '--summarize',
    '--one-file-system',
    '--block-size=1',
    ...options,
    dir,
  ];
  return Number.parseInt(execFileSync('unshare', args, { encoding: 'utf8' })) / 1024 ** 2;
}
