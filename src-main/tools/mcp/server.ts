import { messageOf, ProblemError } from '../../../src-shared/problem';
import { abortable } from '../../common/abortable';
import { loginEnvironmentLoaded } from '../../terminals/login-environment';
import type { ToolResult } from '../tool';
import type { Launch } from './config/launch';
import type { Listing } from './listing';
import { type Offer, offersOf } from './offers';
import { type PromptOffer, promptsOf } from './prompts';
import type { Session } from './session';
import { type Account, type Challenge, SignInNeeded } from './sign-in/grant';

/** A turn waits this long for a first start, when `npx` may be downloading, and less for a server that has failed. */
const FIRST_WAIT_MS = 20_000;
const RETRY_WAIT_MS = 3000;
const RETRY_AFTER_MS = 30_000;

interface ServerOptions {
  name: string;
  account: Account;
  seconds: number;
  fetch: typeof fetch;
  /** Throws when the entry cannot be filled in. */
  launch(): Launch;
  /** Settles when the server that this one replaces has ended, since that server may hold a port or a lock. */
  after: Promise<unknown>;
  onChange(): void;
}

/** One configured server. It connects at once, and again whenever it is needed and has been lost. */
export class Server implements AsyncDisposable {
  state: 'connecting' | 'connected' | 'stopped' | 'failed' | 'needs-sign-in' = 'connecting';
  problem: string | null = null;
  /** The tools and prompts outlast a connection, because a call is what starts the server again. */
  offers: Offer[] = [];
  prompts: PromptOffer[] = [];
  instructions = '';
  /** Set once the server has asked for a sign-in, which some servers do only for some of their tools. */
  challenge: Challenge | null = null;
  readonly #closing = new AbortController();
  readonly #sessions = new Set<Session>();
  #current: Promise<Session> | null = null;
  #vacated: Promise<unknown>;
  #waitUntil = 0;
  #failedAt = 0;
  #negotiate = false;

  constructor(private readonly options: ServerOptions) {
    this.#vacated = options.after;
    void this.#session();
  }

  /** Resolves when the server has connected or failed, or when a turn has waited long enough for it. */
  async ready(signal: AbortSignal): Promise<void> {
    if (this.#hasFailed && Date.now() - this.#failedAt > RETRY_AFTER_MS) void this.#session();
    if (this.state !== 'connecting' || !this.#current) return;
    const patience = AbortSignal.timeout(Math.max(0, this.#waitUntil - Date.now()));
    await abortable(this.#current, AbortSignal.any([signal, patience])).catch(() => signal.throwIfAborted());
  }

  /** Connects afresh, and leaves the outcome in `state`. */
  async restart(): Promise<void> {
    if (this.state === 'connected' && this.#current) this.#retire(await this.#current);
    await Promise.allSettled([this.#session()]);
  }

  /** Ends an idle server's process or connection until the next call. */
  async rest(): Promise<void> {
    const current = this.#current;
    const session = await current?.catch(() => undefined);
    if (!session || session.busy || this.#current !== current) return;
    this.#retire(session);
    this.#become('stopped', null);
  }

  call(offer: Offer, args: Record<string, unknown>, signal: AbortSignal): Promise<ToolResult> {
    const caution = offer.readOnly ? '' : ' This call may have had its effect, so check before you repeat it.';
    return this.#ask(signal, caution, async (session) => {
      // The call was allowed for the tool as it was listed then, and a restart may have changed the list.
      const listed = this.offers.find(
        ({ name, readOnly }) => name === offer.name && (readOnly || !offer.readOnly),
      )?.listed;
      if (listed) return session.call(listed, args, signal);
      return { text: `Refused: ${offer.fullName} is gone, or no longer only reads.`, isError: true };
    });
  }

  prompt(name: string, args: Record<string, string>, signal: AbortSignal): Promise<ToolResult> {
    return this.#ask(signal, '', (session) => session.prompt(name, args, signal));
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#closing.abort();
    await Promise.allSettled([this.#current, ...[...this.#sessions].map((each) => each[Symbol.asyncDispose]())]);
  }

  get #hasFailed(): boolean {
    return this.state === 'failed' || this.state === 'needs-sign-in';
  }

  async #ask(
    signal: AbortSignal,
    caution: string,
    send: (session: Session) => Promise<ToolResult | null>,
  ): Promise<ToolResult> {
    const tryOnce = async (): Promise<ToolResult | null> => send(await abortable(this.#session(), signal));
    try {
      const result = (await tryOnce()) ?? (await tryOnce());
      if (!result) throw new ProblemError('It keeps forgetting the connection.');
      return result;
    } catch (error) {
      signal.throwIfAborted();
      const { name } = this.options;
      if (this.#closing.signal.aborted) throw new ProblemError(`The user changed or turned off the server ${name}.`);
      throw new ProblemError(
        error instanceof SignInNeeded
          ? `The MCP server ${name} refused this, until the user signs in to it in Settings → Integrations. ${error.message}`
          : `The MCP server ${name} failed, and is started again at the next call.${caution} ${messageOf(error)}`,
      );
    }
  }

  #session(): Promise<Session> {
    if (this.#current) return this.#current;
    this.#waitUntil = Date.now() + (this.#hasFailed ? RETRY_WAIT_MS : FIRST_WAIT_MS);
    const connecting = this.#connect();
    this.#current = connecting;
    this.#become('connecting', this.state === 'failed' ? this.problem : null);
    // `#connect` records its failure in `state` and `problem`, so nobody has to wait for it.
    connecting.catch(() => undefined);
    return connecting;
  }

  async #connect(): Promise<Session> {
    const { signal } = this.#closing;
    let opening: Session | undefined;
    try {
      const [{ Session }] = await Promise.all([import('./session'), loginEnvironmentLoaded(), this.#vacated]);
      signal.throwIfAborted();
      const session: Session = new Session({
        launch: this.options.launch(),
        account: this.options.account,
        seconds: this.options.seconds,
        fetch: this.options.fetch,
        negotiate: this.#negotiate,
        onListed: (changed) => {
          this.#take(changed);
          this.options.onChange();
        },
        onLost: (fault) => {
          this.#retire(session);
          this.#fail('stopped', fault);
        },
      });
      opening = session;
      this.#sessions.add(session);
      const listing = await session.open(signal);
      if (!listing) {
        this.#negotiate = true;
        await session.retire();
        this.#sessions.delete(session);
        return this.#connect();
      }
      this.#take(listing);
      this.#become('connected', null);
      return session;
    } catch (error) {
      if (opening) this.#retire(opening);
      this.#current = null;
      this.#fail('failed', error);
      throw error;
    }
  }

  #take({ tools, prompts, instructions }: Partial<Listing>): void {
    if (tools) this.offers = offersOf(this.options.name, tools);
    if (prompts) this.prompts = promptsOf(this.options.name, prompts);
    this.instructions = instructions ?? this.instructions;
  }

  #fail(state: 'stopped' | 'failed', error: unknown): void {
    this.#failedAt = Date.now();
    if (error instanceof SignInNeeded) this.challenge = error.challenge;
    this.#become(error instanceof SignInNeeded ? 'needs-sign-in' : state, messageOf(error));
  }

  #retire(session: Session): void {
    this.#current = null;
    const retired = session.retire().finally(() => this.#sessions.delete(session));
    this.#vacated = session.busy ? Promise.resolve() : retired;
  }

  #become(state: Server['state'], problem: string | null): void {
    this.state = state;
    this.problem = problem;
    this.options.onChange();
  }
}
