import { Readable } from 'node:stream';
import { setImmediate as yieldToEventLoop, setTimeout as delay } from 'node:timers/promises';
import * as acp from '@agentclientprotocol/sdk/unstable';
import { z } from 'zod';
import { version } from '../../../../package.json';
import { describeIssues } from '../../../../src-shared/problem';
import { abortable } from '../../../common/abortable';
import { awakeTimeout } from '../../../common/suspension';
import type { PipedProcess } from '../../../terminals/terminal';
import { died, flooded, malformed, otherVersion, type PlacedAgent, refusalOf, silent, silentAtStart } from './faults';

const START_SECONDS = 60;
const SILENCE_SECONDS = 300;
const QUIET_SECONDS = 60;
const EXIT_WAIT_MS = 2000;
/** An agent may send this much without taking a step. Some send a command's whole output again with each new line. */
const FLOOD_MIB = 128;
/** The library answers each line that is no message with an error, so this many writes in a row mean such lines. */
const MOST_STRAY_LINES = 1000;
const KEPT_STDERR = 2000;

const flag = z.boolean().catch(false);
const greetingSchema = z.object({
  protocolVersion: z.number(),
  agentInfo: z.object({ version: z.string() }).nullish().catch(null),
  agentCapabilities: z
    .object({
      loadSession: flag,
      auth: z.object({ status: z.unknown().optional() }).nullish().catch(null),
      promptCapabilities: z.object({ image: flag }).nullish(),
      mcpCapabilities: z.object({ http: flag }).nullish(),
      sessionCapabilities: z.object({ resume: z.unknown().optional() }).nullish(),
    })
    .nullish(),
  _meta: z
    .object({ steering: z.object({ supported: flag }).nullish() })
    .nullish()
    .catch(null),
});
/** What an agent says that it is, and can do. */
export type Greeting = z.infer<typeof greetingSchema>;

/** Follows one prompt. Between prompts, updates are dropped and permission is refused. */
export interface Listener {
  update(update: acp.SessionUpdate): void;
  permission(request: acp.RequestPermissionRequest): Promise<acp.RequestPermissionResponse>;
  /** Whether the agent has reason to be silent, such as a command that is running. */
  isWaiting(): boolean;
  /** Called when the agent has been silent for a while without such a reason, and with null when it speaks again. */
  onQuiet?(seconds: number | null): void;
}

/** The protocol on one outside agent's pipes. Any fault ends the process, and rejects every request with its cause. */
export class AgentConnection implements AsyncDisposable {
  readonly agent: PlacedAgent;
  /** Aborts, with the cause as its reason, when the agent can do no more. */
  readonly signal: AbortSignal;
  readonly #process: PipedProcess;
  readonly #protocol: acp.ClientConnection;
  readonly #failure = new AbortController();
  #listener: Listener | null = null;
  #silence: Disposable | undefined;
  #isQuiet = false;
  #stderr = '';
  #bytes = 0;
  #writesInARow = 0;

  /** The connection owns the process from now on. */
  constructor(agent: PlacedAgent, process: PipedProcess, signal: AbortSignal) {
    this.agent = agent;
    this.#process = process;
    this.signal = AbortSignal.any([signal, this.#failure.signal]);
    process.stderr.setEncoding('utf8').on('data', (text: string) => {
      this.#stderr = (this.#stderr + text).slice(-KEPT_STDERR);
      this.#count(text.length);
    });
    // No file or terminal method is handled, because a handler would run outside the sandbox.
    this.#protocol = acp
      .client({ name: 'muster' })
      .onNotification('session/update', ({ params }) => this.#take(params.update))
      .onRequest('session/request_permission', ({ params }) => this.#permit(params))
      .connect(this.#stream());
    void this.#protocol.closed.then(() => this.#explainClosing());
    // A command that the agent has started outlives `session/cancel`, so only the end of its sandbox stops it.
    const end = (): void => void Promise.allSettled([process[Symbol.asyncDispose]()]);
    if (this.signal.aborted) end();
    else this.signal.addEventListener('abort', end, { once: true });
  }

  async greet(): Promise<Greeting> {
    const request = {
      protocolVersion: acp.PROTOCOL_VERSION,
      clientInfo: { name: 'muster', version },
      clientCapabilities: { fs: { readTextFile: false, writeTextFile: false }, terminal: false },
    } satisfies acp.InitializeRequest;
    const greeting = await this.ask('initialize', request, greetingSchema);
    if (greeting.protocolVersion === acp.PROTOCOL_VERSION) return greeting;
    throw otherVersion(this.agent, greeting.protocolVersion, acp.PROTOCOL_VERSION);
  }

  /** Sends a request that needs no model, and so must be answered soon. */
  async ask<Answer>(method: string, params: object, schema: z.ZodType<Answer>): Promise<Answer> {
    const seconds = Math.min(START_SECONDS, this.agent.settings.silenceSeconds ?? Infinity);
    using _deadline = awakeTimeout(() => this.fail(silentAtStart(this.agent, seconds, this.#stderr)), seconds * 1000);
    return await this.request(method, params, schema);
  }

  /** Sends a prompt, and resolves when the agent has ended its turn. */
  async prompt<Answer>(params: acp.PromptRequest, schema: z.ZodType<Answer>, listener: Listener): Promise<Answer> {
    this.#listener = listener;
    this.noteStep();
    try {
      return await this.request('session/prompt', params, schema);
    } finally {
      // The library hands over an answer sooner than the updates that came just before it.
      await yieldToEventLoop();
      this.#listener = null;
      this.#silence?.[Symbol.dispose]();
    }
  }

  async request<Answer>(method: string, params: object, schema: z.ZodType<Answer>): Promise<Answer> {
    this.signal.throwIfAborted();
    const answering = this.#protocol.agent.request(method, params).catch(async (error: unknown) => {
      if (error instanceof acp.RequestError) throw refusalOf(this.agent, error);
      await this.#explainClosing();
      throw this.signal.reason;
    });
    const answer = schema.safeParse(await abortable(answering, this.signal));
    if (!answer.success) throw malformed(this.agent, method, describeIssues(answer.error));
    return answer.data;
  }

  cancel(sessionId: string): void {
    void Promise.allSettled([this.#protocol.agent.notify('session/cancel', { sessionId })]);
  }

  /** Notes that the agent is getting on with its work, and so is neither flooding nor silent. */
  noteStep(): void {
    this.#bytes = 0;
    this.#awaitWord();
  }

  fail(cause: unknown): void {
    this.#failure.abort(cause);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.fail(new Error(`${this.agent.name} has been ended.`));
    this.#silence?.[Symbol.dispose]();
    this.#protocol.close();
    await this.#process[Symbol.asyncDispose]();
  }

  #stream(): acp.Stream {
    const output = new WritableStream<Uint8Array>({
      write: (bytes) => {
        if (++this.#writesInARow > MOST_STRAY_LINES) this.fail(flooded(this.agent, 'text that is not of the protocol'));
        this.signal.throwIfAborted();
        this.#process.stdin.write(bytes);
        // An agent that asks and never reads the answers would fill Muster's memory with them.
        this.#count(bytes.length);
      },
    });
    const { writable, readable } = acp.ndJsonStream(
      output,
      Readable.toWeb(Readable.from(this.#chunks())) as ReadableStream<Uint8Array>,
    );
    const noting = new TransformStream<acp.AnyMessage, acp.AnyMessage>({
      transform: (message, controller) => {
        if ('jsonrpc' in message) controller.enqueue(message);
        this.#writesInARow = 0;
      },
    });
    return { writable, readable: readable.pipeThrough(noting) };
  }

  async *#chunks(): AsyncGenerator<Uint8Array> {
    for await (const chunk of this.#process.stdout as AsyncIterable<Buffer>) {
      this.#count(chunk.length);
      if (this.signal.aborted) return;
      yield chunk;
      await yieldToEventLoop();
    }
  }

  #count(bytes: number): void {
    this.#bytes += bytes;
    if (this.#bytes > FLOOD_MIB * 2 ** 20) this.fail(flooded(this.agent, `over ${FLOOD_MIB} MiB of output`));
  }

  #take(update: acp.SessionUpdate): void {
    if (this.signal.aborted || !this.#listener) return;
    this.#awaitWord();
    try {
      this.#listener.update(update);
    } catch (error) {
      this.fail(error);
    }
  }

  async #permit(request: acp.RequestPermissionRequest): Promise<acp.RequestPermissionResponse> {
    try {
      if (this.#listener && !this.signal.aborted) return await this.#listener.permission(request);
    } catch (error) {
      this.fail(error);
    } finally {
      this.#awaitWord();
    }
    return { outcome: { outcome: 'cancelled' } };
  }

  /** `silentFor` is the number of seconds for which the agent has been silent already. */
  #awaitWord(silentFor = 0): void {
    this.#silence?.[Symbol.dispose]();
    const listener = this.#listener;
    if (!listener || this.signal.aborted) return;
    const limit = this.agent.settings.silenceSeconds ?? SILENCE_SECONDS;
    const until = silentFor > 0 ? limit : Math.min(QUIET_SECONDS, limit / 2);
    this.#silence = awakeTimeout(
      () => {
        if (listener.isWaiting()) this.#awaitWord();
        else if (until < limit) this.#awaitWord(until);
        else this.fail(silent(this.agent, limit, this.#stderr));
      },
      (until - silentFor) * 1000,
    );
    if (this.#isQuiet === silentFor > 0) return;
    this.#isQuiet = silentFor > 0;
    try {
      listener.onQuiet?.(silentFor || null);
    } catch (error) {
      this.fail(error);
    }
  }

  async #explainClosing(): Promise<void> {
    if (this.#protocol.signal.reason instanceof acp.MessageTooLargeError)
      this.fail(flooded(this.agent, 'a message that is too large to read'));
    if (this.signal.aborted) return;
    const hadBegun = this.#listener !== null;
    const code = await Promise.race([this.#process.exited, delay(EXIT_WAIT_MS, undefined, { ref: false })]);
    await yieldToEventLoop();
    this.fail(died(this.agent, code, hadBegun, this.#stderr));
  }
}
