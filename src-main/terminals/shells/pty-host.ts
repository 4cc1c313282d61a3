import { type IPty, spawn } from 'node-pty';
import type { Program } from '../program';

/*
 * This is the process that holds every pseudo-terminal. Starting a terminal forks, and a fork takes longer the more
 * memory the process has. Tests run this file unbuilt, so it imports only types from our other files.
 */

export type ToHost = { id: number } & (
  | { type: 'start'; program: Program; cwd: string; cols: number; rows: number; isConsole: boolean }
  | { type: 'resize'; cols: number; rows: number }
  | { type: 'hold'; isHeld: boolean }
  | { type: 'write'; text: string }
  | { type: 'close' }
);

export type FromPty =
  | { type: 'started'; pid: number }
  | { type: 'failed'; message: string }
  | { type: 'output'; text: string }
  | { type: 'exit'; code: number };

export type FromHost = FromPty & { id: number };

const ptys = new Map<number, IPty>();
/** The terminals whose output the app has asked to hold back. */
const held = new WeakSet<IPty>();
/** The terminals whose program leads a process group. A console of Windows instead closes with this process. */
const groups = new WeakSet<IPty>();

/** Returns false when the app is behind with reading. An error means that the app has gone: see `disconnect`. */
function send(message: FromHost, onSent: () => void = () => {}): boolean {
  return process.send?.(message, onSent) ?? true;
}

function start({ id, program, cwd, cols, rows, isConsole }: Extract<ToHost, { type: 'start' }>): void {
  const { file, args, env } = program;
  // The console that node-pty ships passes output on unchanged, and ends only when all the programs on it have gone.
  const pty = spawn(file, [...args], { name: env?.TERM, cols, rows, cwd, env, useConptyDll: isConsole });
  ptys.set(id, pty);
  if (!isConsole) groups.add(pty);
  let isStarted = false;
  const announce = (): void => {
    if (isStarted || !pty.pid) return;
    isStarted = true;
    send({ id, type: 'started', pid: pty.pid });
  };
  announce();
  pty.onData((text) => {
    // On Windows the id is 0 until the console has connected, which it has before its first output.
    announce();
    if (!send({ id, type: 'output', text }, () => held.has(pty) || pty.resume())) pty.pause();
  });
  pty.onExit(({ exitCode, signal }) => {
    ptys.delete(id);
    announce();
    if (!isStarted) return void send({ id, type: 'failed', message: `Windows did not start it (error ${exitCode})` });
    // A console can close before node-pty has read the exit code.
    send({ id, type: 'exit', code: signal ? 128 + signal : (exitCode ?? 1) });
  });
}

function hold(pty: IPty, isHeld: boolean): void {
  held[isHeld ? 'add' : 'delete'](pty);
  pty[isHeld ? 'pause' : 'resume']();
}

/** The end of a console comes after its last output, so none may be held back. */
function close(pty: IPty): void {
  hold(pty, false);
  pty.kill();
}

function kill(pid: number): void {
  try {
    process.kill(pid, 'SIGKILL');
  } catch {
    // The process has ended already.
  }
}

process.on('message', (message: ToHost) => {
  const { id } = message;
  const pty = ptys.get(id);
  try {
    if (message.type === 'start') start(message);
    else if (message.type === 'write') pty?.write(message.text);
    else if (message.type === 'resize') pty?.resize(message.cols, message.rows);
    else if (pty && message.type === 'close') close(pty);
    else if (pty && message.type === 'hold') hold(pty, message.isHeld);
  } catch (error) {
    send({ id, type: 'failed', message: error instanceof Error ? error.message : String(error) });
  }
});

// A shell that was started while the app was dying may be too late for the sweep of its marks.
process.on('disconnect', () => {
  for (const pty of ptys.values()) if (groups.has(pty)) [pty.pid, -pty.pid].forEach(kill);
  process.exit();
});
