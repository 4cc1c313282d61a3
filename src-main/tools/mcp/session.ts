import { setTimeout as sleep } from 'node:timers/promises';
import {
  Client,
  InsufficientScopeError,
  ProtocolError,
  ProtocolErrorCode,
  type RequestOptions,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type Transport,
} from '@modelcontextprotocol/client';
import { version } from '../../../package.json';
import { ProblemError } from '../../../src-shared/problem';
import { abortable } from '../../common/abortable';
import { logSwallowed } from '../../common/diagnostics';
import { rootCause } from '../../common/root-cause';
import type { ToolResult } from '../tool';
import type { Launch } from './config/launch';
import { secretHider } from './config/secrets';
import { describeFailure, httpStatusOf } from './failure';
import { type ListedTool, type Listing, listingOf, toolsOf } from './listing';
import { contentOfPrompt } from './prompts';
import { listResources, readResource } from './resources';
import { contentOfResult } from './results';
import { ServerProcess } from './server-process';
import { type Account, SignInNeeded } from './sign-in/grant';
import { Tokens } from './sign-in/tokens';

const FAREWELL_MS = 1000;
/** A short limit for calls must not fail a slow start. */
const MIN_START_SECONDS = 60;

interface SessionOptions {
  launch: Launch;
  account: Account;
  seconds: number;
  fetch: typeof fetch;
  /** Asking a program for its protocol version starts it twice, so this is set only after it refused the old one. */
  negotiate: boolean;
  onListed(changed: Partial<Listing>): void;
  /** Called once when the session can take no more calls, unless that is because it was disposed of. */
  onLost(fault: ProblemError): void;
}

/** One connection to a server. The client library loads with this module, so import it only when it is needed. */
export class Session implements AsyncDisposable {
  readonly #tokens: Tokens | undefined;
  readonly #process: ServerProcess | null = null;
  readonly #transport: Transport;
  readonly #client: Client;
  readonly #calls = new Set<Promise<unknown>>();
  #lost = false;
  #checking = false;
  #closing: Promise<void> | undefined;

  constructor(private readonly options: SessionOptions) {
    const { launch } = options;
    if ('url' in launch) {
      const Remote = launch.sse ? SSEClientTransport : StreamableHTTPClientTransport;
      if (launch.oauth) this.#tokens = new Tokens(options.account, launch.url, options.fetch);
      this.#transport = new Remote(launch.url, {
        authProvider: this.#tokens,
        fetch: this.#tokens?.fetch ?? options.fetch,
        requestInit: { headers: launch.headers },
      });
    } else {
      this.#process = new ServerProcess(launch);
      this.#transport = this.#process.transport;
    }
    this.#client = new Client(
      { name: 'muster', version },
      {
        versionNegotiation: { mode: options.negotiate || ('url' in launch && !launch.sse) ? 'auto' : 'legacy' },
        // The library's log would go to the output of `muster run`.
        logger: {},
        listChanged: {
          tools: { autoRefresh: false, onChanged: () => void this.#listToolsAgain() },
          prompts: { onChanged: (_error, prompts) => prompts && !this.#lost && options.onListed({ prompts }) },
        },
      },
    );
  }

  /** Connects, and returns what the server offers. Returns null if the server needs a session that negotiates. */
  async open(signal: AbortSignal): Promise<Listing | null> {
    const seconds = Math.max(MIN_START_SECONDS, this.options.seconds);
    const limits = { signal, timeout: seconds * 1000 };
    // Not every step of every transport heeds the limits.
    const over = AbortSignal.any([signal, AbortSignal.timeout(Math.ceil(limits.timeout))]);
    try {
      const listing = await abortable(
        this.#client.connect(this.#transport, limits).then(() => listingOf(this.#client, limits)),
        over,
      );
      this.#client.onclose = () => this.#lose(this.#faultOf(null));
      this.#client.onerror = () => void this.#checkAlive();
      return { ...listing, instructions: this.#hide(listing.instructions) };
    } catch (error) {
      const tooOld = error instanceof ProtocolError && error.code === ProtocolErrorCode.UnsupportedProtocolVersion;
      if (tooOld && !this.options.negotiate) return null;
      throw this.#faultOf(error, seconds);
    }
  }

  call(tool: ListedTool, args: Record<string, unknown>, signal: AbortSignal): Promise<ToolResult | null> {
    return this.#request(signal, async (limits) => {
      if (tool.resources === 'list') return listResources(this.#client, args.query, limits);
      if (tool.resources === 'read') return readResource(this.#client, args.uri, limits);
      // The output schema is left out, so that a stray result still reaches the model. The call has had its effect.
      const { name, inputSchema } = tool;
      const toolDefinition = { name, inputSchema: { ...inputSchema, type: 'object' as const } };
      const result = await this.#client.callTool({ name, arguments: args }, { ...limits, toolDefinition });
      return { ...contentOfResult(result), isError: result.isError === true };
    });
  }

  prompt(name: string, args: Record<string, string>, signal: AbortSignal): Promise<ToolResult | null> {
    return this.#request(signal, async (limits) =>
      contentOfPrompt(await this.#client.getPrompt({ name, arguments: args }, limits)),
    );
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

  /** Returns null when the server has forgotten this session, and so has not run the request. */
  async #request(
    signal: AbortSignal,
    send: (limits: RequestOptions) => Promise<ToolResult>,
  ): Promise<ToolResult | null> {
    const timeout = this.options.seconds * 1000;
    // A server reports progress only to a caller that listens for it.
    const calling = send({ signal, timeout, resetTimeoutOnProgress: true, onprogress: () => undefined });
    this.#calls.add(calling);
    try {
      const { text, isError = false, images = [] } = await calling.finally(() => this.#calls.delete(calling));
      return { text: this.#hide(text), isError, ...(images.length > 0 && { images }) };
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof ProtocolError) return { text: this.#hide(error.message), isError: true };
      const fault = this.#faultOf(error);
      this.#lose(fault);
      if (httpStatusOf(error) === 404 && this.#transport.sessionId) return null;
      throw fault;
    }
  }

  async #listToolsAgain(): Promise<void> {
    // The old list stays, and the next call reports whatever is wrong.
    const tools = await toolsOf(this.#client, { timeout: this.options.seconds * 1000 }).catch((error: unknown) =>
      logSwallowed("listing an MCP server's tools again", error),
    );
    if (tools && !this.#lost) this.options.onListed({ tools });
  }

  async #close(): Promise<void> {
    await this.#tokens?.finish();
    if (this.#transport instanceof StreamableHTTPClientTransport) {
      const farewell = this.#transport
        .terminateSession()
        .catch((error: unknown) => logSwallowed('ending an MCP session', error));
      await Promise.race([farewell, sleep(FAREWELL_MS, undefined, { ref: false })]);
    }
    await this.#process?.[Symbol.asyncDispose]();
    await Promise.allSettled([this.#client.close(), this.#transport.close()]);
  }

  /** Probes the server, because a broken HTTP stream fails no call, so calls to a dead server would just time out. */
  async #checkAlive(): Promise<void> {
    if (this.#process || this.#checking || this.#lost || !this.busy) return;
    this.#checking = true;
    try {
      await toolsOf(this.#client, { timeout: this.options.seconds * 1000 });
    } catch (error) {
      if (error instanceof ProtocolError) return;
      this.#lose(this.#faultOf(error));
      await this[Symbol.asyncDispose]();
    } finally {
      this.#checking = false;
    }
  }

  #lose(fault: ProblemError): void {
    if (this.#lost) return;
    this.#lost = true;
    this.options.onLost(fault);
  }

  #hide(text: string): string {
    return secretHider(this.options.launch.secrets, this.#tokens?.sent)(text);
  }

  #faultOf(error: unknown, seconds = this.options.seconds): ProblemError {
    const cause = rootCause(error);
    const { launch } = this.options;
    const orHeaders =
      'url' in launch && Object.keys(launch.headers).length > 0 ? ' If it takes a key instead, check its headers.' : '';
    if (cause instanceof SignInNeeded) return new SignInNeeded(cause.message + orHeaders, cause.challenge);
    // Some servers ask for a sign-in with the status that means "forbidden".
    if (this.#tokens?.sent.size === 0 && httpStatusOf(error) === 403)
      return new SignInNeeded(`It answered HTTP 403.${orHeaders}`, {});
    if (cause instanceof InsufficientScopeError && this.#tokens) {
      const { requiredScope: scope, resourceMetadataUrl } = cause;
      return new SignInNeeded('It asks for more permissions than your sign-in gave.', { scope, resourceMetadataUrl });
    }
    const stderr = this.#process?.stderr ?? '';
    return new ProblemError(describeFailure(error, { launch, seconds, stderr, hide: (text) => this.#hide(text) }));
  }
}
