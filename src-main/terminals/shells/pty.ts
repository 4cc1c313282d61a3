import { type ChildProcess, fork } from 'node:child_process';
import type { Socket } from 'node:net';
import { homedir } from 'node:os';
import { extname, join, parse } from 'node:path';
import { messageOf } from '../../../src-shared/problem';
import type { TerminalSize } from '../../../src-shared/tryouts';
import { type Platform, THIS_PLATFORM } from '../../common/platform';
import { withoutTwins } from '../environment';
import type { Program } from '../program';
import type { FromHost, FromPty, ToHost } from './pty-host';

const ENTRY = join(import.meta.dirname, `pty-host${extname(import.meta.filename)}`);
const IDLE_MS = 500;
const KEPT_ERRORS = 1000;
const KILLED = 128 + 9;
const WIDE = { cols: 200, rows: 50 };

export interface Pty {
  readonly pid: number;
  write(text: string): void;
  resize(size: TerminalSize): void;
  /** While output is held back, a program that prints has to wait. */
  hold(isHeld: boolean): void;
  /** Closes the console on Windows, which ends every program that is attached to it. */
  close(): void;
}

export interface PtyListener {
  onOutput(text: string): void;
  onExit(code: number): void;
}

export interface PtyOptions {
  size?: TerminalSize;
  cwd?: string | undefined;
  platform?: Platform;
}

let current: Host | undefined;

/** The app's end of `pty-host.ts`. If that process dies, its shells count as exited and a new host is started. */
class Host {
  readonly #child: ChildProcess;
  readonly #receivers = new Map<number, (message: FromPty) => void>();
  #nextId = 0;
  #errors = '';
  #idle: NodeJS.Timeout | undefined;

  constructor() {
    this.#child = fork(ENTRY, {
      cwd: rootFolder(),
      env: { ...process.env, ELECTRON_RUN_AS_NODE: '1', NODE_OPTIONS: undefined },
      execArgv: [],
      // Ctrl+C on the command line is for the app, which ends the shells in order. On Windows the app has no console
      // to get it from, and a child that is not detached is killed with the app, which closes the shells' consoles.
      detached: THIS_PLATFORM !== 'win32',
      stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
    });
    const lost = (cause: string): void => {
      this.#retire();
      for (const receive of this.#receivers.values()) {
        receive({ type: 'failed', message: `the process that holds the terminals ended (${cause}) ${this.#errors}` });
        receive({ type: 'exit', code: KILLED });
      }
    };
    this.#child.stderr?.on('data', (data) => (this.#errors = `${this.#errors}${data}`.slice(0, KEPT_ERRORS)));
    this.#child.on('error', (error) => lost(messageOf(error)));
    this.#child.on('close', (code, signal) => lost(signal ?? `exit code ${code}`));
    this.#child.on('message', (message: FromHost) => this.#receivers.get(message.id)?.(message));
  }

  start(program: Program, listener: PtyListener, options: PtyOptions): Promise<Pty> {
    const { size = WIDE, cwd = rootFolder(), platform = THIS_PLATFORM } = options;
    const id = this.#nextId++;
    const { file, args } = program;
    const env = program.env && withoutTwins(program.env, platform);
    let isStarted = false;
    return new Promise((resolve, reject) => {
      const forget = (): void => {
        this.#receivers.delete(id);
        this.#updateIdleState();
      };
      this.#receivers.set(id, (message) => {
        switch (message.type) {
          case 'started':
            isStarted = true;
            return resolve({
              pid: message.pid,
              write: (text) => this.#send({ id, type: 'write', text }),
              resize: (to) => this.#send({ id, type: 'resize', ...to }),
              hold: (isHeld) => this.#send({ id, type: 'hold', isHeld }),
              close: () => this.#send({ id, type: 'close' }),
            });
          case 'failed':
            if (!isStarted) forget();
            return reject(new Error(message.message));
          case 'output':
            return listener.onOutput(message.text);
          case 'exit':
            forget();
            return listener.onExit(message.code);
        }
      });
      this.#updateIdleState();
      this.#send({ id, type: 'start', program: { file, args, env }, cwd, ...size, isConsole: platform === 'win32' });
    });
  }

  /** Ignores a failure to send, because the end of the host process is reported anyway. */
  #send(message: ToHost): void {
    this.#child.send(message, () => {});
  }

  /** A host without shells does not keep this process alive, and soon exits to free its memory. */
  #updateIdleState(): void {
    const isIdle = this.#receivers.size === 0;
    const { channel, stderr } = this.#child;
    for (const handle of [this.#child, channel, stderr as Socket | null]) handle?.[isIdle ? 'unref' : 'ref']();
    clearTimeout(this.#idle);
    if (isIdle) this.#idle = setTimeout(() => this.#retire(), IDLE_MS).unref();
  }

  #retire(): void {
    if (current === this) current = undefined;
    if (this.#child.connected) this.#child.disconnect();
  }
}

/** Processes start in the root folder, because a process keeps its working folder in use. */
function rootFolder(): string {
  return parse(homedir()).root;
}

/** Starts a program on a pseudo-terminal, and resolves once its id is known. The listener may be called before this resolves. */
export function startPty(program: Program, listener: PtyListener, options: PtyOptions = {}): Promise<Pty> {
  return (current ??= new Host()).start(program, listener, options);
}
