import { setTimeout as sleep } from 'node:timers/promises';
import {
  Client,
  type GetPromptResult,
  type Prompt as ListedPrompt,
  ProtocolError,
  ProtocolErrorCode,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type Tool as ListedTool,
  type Transport,
} from '@modelcontextprotocol/client';
import { version } from '../../../package.json';
import { ProblemError } from '../../../src-shared/problem';
import { abortable } from '../../common/abortable';
import type { ToolResult } from '../tool';
import { describeFailure, httpStatusOf } from './failure';
import type { Launch } from './launch';
import { contentOfResult } from './results';
import { secretHider } from './secrets';
import { ServerProcess } from './server-process';

const FAREWELL_MS = 1000;
/** A short limit for calls must not fail a slow start. */
const MIN_START_SECONDS = 60;

/** All that a server says it has. */
export interface Listing {
  tools: ListedTool[];
  prompts: ListedPrompt[];
  hasResources: boolean;
  instructions: string;
}

interface SessionOptions {
  launch: Launch;
  seconds: number;
  fetch: typeof fetch;
  /** Asking a program for its protocol version starts it twice, so that is only for one that has refused the old. */
  negotiate: boolean;
  onListed(changed: Partial<Listing>): void;
  /** It takes no more calls. Called once, and not when it is disposed of. */
  onLost(reason: string): void;
}

/** One connection to a server. The client library loads with this module, so import it only when it is needed. */
export class Session implements AsyncDisposable {
  readonly #options: SessionOptions;
  readonly #hide: (text: string) => string;
  readonly #process: ServerProcess | null = null;
  readonly #transport: Transport;
  readonly #client: Client;
  readonly #calls = new Set<Promise<unknown>>();
  #lost = false;
  #checking = false;
  #closing: Promise<void> | undefined;

  constructor(options: SessionOptions) {
    const { launch } = options;
    this.#options = options;
    this.#hide = secretHider(launch.values);
    if ('url' in launch) {
      const Remote = launch.sse ? SSEClientTransport : StreamableHTTPClientTransport;
      this.#transport = new Remote(launch.url, { fetch: options.fetch, requestInit: { headers: launch.values } });
    } else {
      this.#process = new ServerProcess(launch);
      this.#transport = this.#process.transport;
    }
    this.#client = new Client(
      { name: 'muster', version },
      {
        versionNegotiation: { mode: options.negotiate || ('url' in launch && !launch.sse) ? 'auto' : 'legacy' },
        listChanged: {
          tools: { onChanged: (_error, tools) => tools && !this.#lost && options.onListed({ tools }) },
          prompts: { onChanged: (_error, prompts) => prompts && !this.#lost && options.onListed({ prompts }) },
        },
      },
    );
  }

  /** Connects, and returns what the server has, or null when it needs a session that negotiates. */
  async open(signal: AbortSignal): Promise<Listing | null> {
    const seconds = Math.max(MIN_START_SECONDS, this.#options.seconds);
    const limits = { signal, timeout: seconds * 1000 };
    // Not every step of every transport heeds the limits.
    const over = AbortSignal.any([signal, AbortSignal.timeout(Math.ceil(limits.timeout))]);
    try {
      const listing = await abortable(
        this.#client.connect(this.#transport, limits).then(() => this.#list(limits)),
        over,
      );
      this.#client.onclose = () => this.#lose(this.#describe(null));
      this.#client.onerror = () => void this.#checkAlive();
      return listing;
    } catch (error) {
      const tooOld = error instanceof ProtocolError && error.code === ProtocolErrorCode.UnsupportedProtocolVersion;
      if (tooOld && !this.#options.negotiate) return null;
      throw new ProblemError(this.#describe(error, seconds));
    }
  }

  /** Null when the server has forgotten this session, and so has not run the call. */
  async call(name: string, args: Record<string, unknown>, signal: AbortSignal): Promise<ToolResult | null> {
    const timeout = this.#options.seconds * 1000;
    // A server reports progress only to a caller that listens for it.
    const limits = { signal, timeout, resetTimeoutOnProgress: true, onprogress: () => undefined };
    const calling = this.#client.callTool({ name, arguments: args }, limits);
    this.#calls.add(calling);
    try {
      const result = await calling.finally(() => this.#calls.delete(calling));
      const { text, images } = contentOfResult(result);
      return { text: this.#hide(text), isError: result.isError === true, ...(images.length > 0 && { images }) };
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof ProtocolError) return { text: this.#hide(error.message), isError: true };
      const reason = this.#describe(error);
      this.#lose(reason);
      if (httpStatusOf(error) === 404 && this.#transport.sessionId) return null;
      throw new ProblemError(reason);
    }
  }

  async prompt(name: string, args: Record<string, string>, signal: AbortSignal): Promise<GetPromptResult> {
    return this.#client.getPrompt({ name, arguments: args }, { signal, timeout: this.#options.seconds * 1000 });
  }

  get busy(): boolean {
    return this.#calls.size > 0;
  }

  /** Closes once the calls under way have ended, so that one run's hung call does not fail another's. */
  async retire(): Promise<void> {
    this.#lost = true;
    await Promise.allSettled(this.#calls);
    await this[Symbol.asyncDispose]();
  }

  [Symbol.asyncDispose](): Promise<void> {
    this.#lost = true;
    return (this.#closing ??= this.#close());
  }

  async #list(limits: { signal: AbortSignal; timeout: number }): Promise<Listing> {
    const has = this.#client.getServerCapabilities() ?? {};
    const tools = has.tools ? (await this.#client.listTools(undefined, limits)).tools : [];
    // Many servers declare prompts and then refuse to list them, which must not cost their tools.
    const listed = has.prompts && (await this.#client.listPrompts(undefined, limits).catch(() => undefined));
    const instructions = this.#hide(this.#client.getInstructions() ?? '').trim();
    return { tools, prompts: listed?.prompts ?? [], hasResources: has.resources !== undefined, instructions };
  }

  async #close(): Promise<void> {
    if (this.#transport instanceof StreamableHTTPClientTransport) {
      const farewell = this.#transport.terminateSession().catch(() => undefined);
      await Promise.race([farewell, sleep(FAREWELL_MS, undefined, { ref: false })]);
    }
    await this.#process?.[Symbol.asyncDispose]();
    await Promise.allSettled([this.#client.close(), this.#transport.close()]);
  }

  /** Over HTTP a broken stream fails no call by itself, so the calls of a dead server would wait out their time. */
  async #checkAlive(): Promise<void> {
    if (this.#process || this.#checking || this.#lost || !this.busy) return;
    this.#checking = true;
    try {
      await this.#client.listTools(undefined, { cacheMode: 'refresh', timeout: this.#options.seconds * 1000 });
    } catch (error) {
      if (error instanceof ProtocolError) return;
      this.#lose(this.#describe(error));
      await this[Symbol.asyncDispose]();
    } finally {
      this.#checking = false;
    }
  }

  #lose(reason: string): void {
    if (this.#lost) return;
    this.#lost = true;
    this.#options.onLost(reason);
  }

  #describe(error: unknown, seconds = this.#options.seconds): string {
    const { launch } = this.#options;
    return describeFailure(error, { launch, seconds, stderr: this.#process?.stderr ?? '', hide: this.#hide });
  }
}
