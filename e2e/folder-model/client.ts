import { type ChildProcess, fork } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { join } from 'node:path';
import { foldTranscript } from '../../src-renderer/conversation/fold-transcript';
import { EMPTY_TRANSCRIPT } from '../../src-renderer/conversation/transcript';
import type { Push } from '../../src-shared/ipc';

/** The engine refused a command. */
export class Refusal extends Error {}
/** The engine's process ended before it answered. */
export class Died extends Error {}

/** Returns whether a command fails with this kind of error. Any other failure is thrown. */
export async function failsWith(kind: typeof Refusal | typeof Died, command: Promise<unknown>): Promise<boolean> {
  try {
    await command;
    return false;
  } catch (error) {
    if (error instanceof kind) return true;
    throw error;
  }
}

/** Stands in for the window: it sends the window's commands, and folds the events as the window does. */
export class Client {
  transcript = EMPTY_TRANSCRIPT;
  /** What the main agent's terminal last showed. */
  terminal = '';
  readonly #start: () => ChildProcess;
  readonly #changes = new EventEmitter();
  readonly #calls = new Map<number, PromiseWithResolvers<unknown>>();
  #child!: ChildProcess;
  #closed!: Promise<unknown>;
  #conversationId?: string;
  #printed = '';
  #lastCall = 0;

  constructor(built: string, home: string, env: NodeJS.ProcessEnv) {
    this.#start = () =>
      fork(join(built, 'engine-process.mjs'), [home], {
        env: { ...env, NODE_COMPILE_CACHE: join(built, 'cache') },
        execArgv: [],
        stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
      });
  }

  get pid(): number {
    return this.#child.pid!;
  }

  /** Starts the engine as a launch does, and opens the one conversation. */
  async launch(project: string): Promise<void> {
    this.#child = this.#start();
    this.#child.stderr!.on('data', (text) => (this.#printed = (this.#printed + text).slice(-2000)));
    this.#child.on('message', (message) => this.#receive(message));
    this.#closed = once(this.#child, 'exit').then(() => {
      for (const { reject } of this.#calls.values()) reject(new Died(`The engine ended. ${this.#printed}`));
      this.#calls.clear();
    });
    await this.call('engine.recover');
    this.#conversationId ??= (await this.call('conversation.create', { project })).id;
    this.transcript = foldTranscript(EMPTY_TRANSCRIPT, JSON.parse(await this.call('conversation.open')));
  }

  call(name: string, request: object = {}) {
    const [id, answer] = [++this.#lastCall, Promise.withResolvers()];
    this.#calls.set(id, answer);
    this.#child.send({ id, name, request: { conversationId: this.#conversationId, ...request } }, (error) => {
      if (error) answer.reject(new Died(`The engine ended. ${this.#printed}`));
    });
    return answer.promise;
  }

  async until(test: () => unknown): Promise<void> {
    while (!test()) await once(this.#changes, 'frame');
  }

  /** Waits until the conversation is idle, and every event has arrived. */
  async idle(): Promise<void> {
    const last = await this.call('conversation.idle');
    await this.until(() => (this.transcript.events.at(-1)?.seq ?? 0) >= last);
  }

  async kill(): Promise<void> {
    this.#child.kill('SIGKILL');
    await this.#closed;
  }

  async quit(): Promise<void> {
    await this.call('quit');
    this.#child.disconnect();
    await this.#closed;
  }

  #receive({ id, value, problem, push }: { id: number; value?: unknown; problem?: string; push?: Push }): void {
    if (problem === undefined) this.#calls.get(id)?.resolve(value);
    else this.#calls.get(id)?.reject(new Refusal(problem));
    this.#calls.delete(id);
    if (push?.type !== 'frame') return;
    this.transcript = foldTranscript(this.transcript, push.events);
    for (const { kind, offset, text } of push.deltas)
      if (kind === 'terminal') this.terminal = this.terminal.slice(0, offset) + text;
    for (const event of push.events) {
      // A stop or a kill may have withdrawn the question. The step that is waiting reports any other failure.
      if (event.type === 'approval_asked')
        this.call('conversation.answer', { approvalId: event.approval.id, answer: 'once' }).catch(() => {});
    }
    this.#changes.emit('frame');
  }
}
