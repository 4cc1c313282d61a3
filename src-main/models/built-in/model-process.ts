import { type ChildProcess, fork } from 'node:child_process';
import { messageOf } from '../../../src-shared/problem';
import { oneLine } from '../../../src-shared/text';
import { USUAL_CHARS_PER_TOKEN } from '../../../src-shared/tokens';
import type { StepRequest, StepResult } from '../models';
import { emptyReply } from '../requests/empty-reply';
import type { FromWorker, LoadOptions, Outcome, ToWorker } from './protocol';

const IDLE_MS = 10 * 60_000;
const KEPT_ERRORS = 300;

interface Step {
  request: StepRequest;
  written: { text: string; thinking: string };
  input: number;
  admit(): void;
  /** Ends the step. The outcome is null after an abort. */
  end(outcome: Outcome | null): void;
}

/** One loaded model. A crash in native code, or a lack of memory, ends this process and not the app. */
export class ModelProcess implements Disposable {
  /** The context size is known once the model has loaded. */
  contextWindow: number | null = null;
  ended = false;
  /** Settles once the process is gone, and has let go of the model's file. */
  readonly exited: Promise<void>;

  readonly #child: ChildProcess;
  readonly #steps = new Map<number, Step>();
  #nextId = 0;
  #errors = '';
  #idle: NodeJS.Timeout | undefined;

  constructor(
    entry: string,
    readonly options: LoadOptions,
  ) {
    this.#child = fork(entry, [JSON.stringify(options)], {
      env: { ...process.env, ELECTRON_RUN_AS_NODE: '1' },
      execArgv: [],
      stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
    });
    this.#child.stderr?.on('data', (data) => (this.#errors = `${this.#errors}${data}`.slice(-KEPT_ERRORS)));
    this.#child.on('message', (message: FromWorker) => this.#receive(message));
    this.#child.on('error', (error) => this.#crashed(messageOf(error)));
    this.exited = new Promise((resolve) => {
      this.#child.on('close', (code, signal) => {
        this.#crashed([signal ?? `exit code ${code}`, oneLine(this.#errors, KEPT_ERRORS)].filter(Boolean).join(': '));
        resolve();
      });
    });
  }

  get busy(): boolean {
    return this.#steps.size > 0;
  }

  step(request: StepRequest): Promise<StepResult> {
    const { model, thinking, system, history, urgent, signal } = request;
    const id = this.#nextId++;
    clearTimeout(this.#idle);
    const admitted = Promise.withResolvers<void>();
    request.onQueued?.(admitted.promise);
    return new Promise((resolve) => {
      const abort = (): void => {
        this.#send({ type: 'abort', id });
        step.end(null);
        // Ending the process is the only way to interrupt the loading of a model.
        if (!this.busy && this.contextWindow === null) this[Symbol.dispose]();
      };
      const step: Step = {
        request,
        written: { text: '', thinking: '' },
        input: 0,
        admit: admitted.resolve,
        end: (outcome) => {
          admitted.resolve();
          signal.removeEventListener('abort', abort);
          this.#steps.delete(id);
          if (!this.busy && !this.ended) this.#idle = setTimeout(() => this[Symbol.dispose](), IDLE_MS).unref();
          resolve(this.#resultOf(step, outcome));
        },
      };
      this.#steps.set(id, step);
      signal.addEventListener('abort', abort, { once: true });
      const tools = request.tools.map(({ name, description, parameters }) => ({ name, description, parameters }));
      this.#send({ type: 'step', id, job: { model, thinking, system, history, tools, urgent } });
    });
  }

  [Symbol.dispose](): void {
    this.#fail('The built-in model was unloaded. Try again.');
  }

  #send(message: ToWorker): void {
    // A channel that has closed is reported by the process's exit, which says more.
    this.#child.send(message, () => {});
  }

  #receive(message: FromWorker): void {
    if (message.type === 'unusable') return this.#fail(message.message);
    if (message.type === 'loaded') return void (this.contextWindow = message.contextWindow);
    const step = this.#steps.get(message.id);
    if (!step) return;
    step.admit();
    if (message.type === 'ended') step.end(message.outcome);
    else if (message.type === 'started') {
      step.input = message.input;
      // Other requests may have spent the budget while this one waited in the process's queue.
      step.request.beforeRequest?.();
    } else {
      step.written[message.kind] += message.text;
      step.request.onDelta(message.kind, message.text);
    }
  }

  #crashed(cause: string): void {
    this.#fail(
      `The built-in model's process ended (${cause}), perhaps for lack of memory. Try again, or choose a smaller model in Settings → Models.`,
    );
  }

  #fail(message: string): void {
    this.ended = true;
    clearTimeout(this.#idle);
    this.#child.kill('SIGKILL');
    for (const step of this.#steps.values()) step.end({ kind: 'failed', message });
  }

  #resultOf({ request, written, input }: Step, outcome: Outcome | null): StepResult {
    if (outcome?.kind === 'reply') return { reply: outcome.reply, problem: null, overflow: false };
    const outputTokens = Math.ceil((written.text.length + written.thinking.length) / USUAL_CHARS_PER_TOKEN);
    const reply = { ...emptyReply(request.model), ...written, usage: { inputTokens: input, outputTokens, costUsd: 0 } };
    if (!outcome) return { reply: { ...reply, stop: 'aborted' }, problem: null, overflow: false };
    const message =
      outcome.kind === 'failed'
        ? outcome.message
        : `The conversation takes ${outcome.tokens} tokens, and the built-in model's context holds ${this.contextWindow}. Start a new one, or choose another model in Settings → Models.`;
    return { reply, problem: { message, fix: 'models' }, overflow: outcome.kind === 'overflow' };
  }
}
