import { type IPty, spawn } from 'node-pty';
import type { Program } from '../program';

/*
 * This is the process that holds every pseudo-terminal. Starting a terminal forks, and a fork takes longer the more
 * memory the process has. Tests run this file unbuilt, so it imports only types from our other files.
 */

export type ToHost = { id: number } & (
  | { type: 'start'; program: Program; cwd: string }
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

/** Returns false when the app is behind with reading. An error means that the app has gone: see `disconnect`. */
function send(message: FromHost, onSent: () => void = () => {}): boolean {
  return process.send?.(message, onSent) ?? true;
}

function start(id: number, { file, args, env }: Program, cwd: string): void {
  const pty = spawn(file, [...args], { name: env?.TERM, cols: 200, rows: 50, cwd, env });
  ptys.set(id, pty);
  send({ id, type: 'started', pid: pty.pid });
  pty.onData((text) => {
    if (!send({ id, type: 'output', text }, () => pty.resume())) pty.pause();
  });
  pty.onExit(({ exitCode, signal }) => {
    ptys.delete(id);
    send({ id, type: 'exit', code: signal ? 128 + signal : exitCode });
  });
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
  try {
    if (message.type === 'start') start(id, message.program, message.cwd);
    else if (message.type === 'write') ptys.get(id)?.write(message.text);
    else ptys.get(id)?.kill();
  } catch (error) {
    send({ id, type: 'failed', message: error instanceof Error ? error.message : String(error) });
  }
});

// A shell that was started while the app was dying may be too late for the sweep of its marks.
process.on('disconnect', () => {
  if (process.platform !== 'win32') for (const { pid } of ptys.values()) [pid, -pid].forEach(kill);
  process.exit();
});
