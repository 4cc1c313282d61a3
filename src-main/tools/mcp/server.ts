import { messageOf, ProblemError } from '../../../src-shared/problem';
import { abortable } from '../../common/abortable';
import { loginEnvironmentLoaded } from '../../terminals/login-environment';
import type { ToolResult } from '../tool';
import type { Launch } from './launch';
import { type Offer, offersOf } from './offers';
import { contentOfPrompt, type PromptOffer, promptsOf } from './prompts';
import type { Content } from './results';
import type { Listing, Session } from './session';

/** A turn waits this long for a first start, in which `npx` may be downloading, and less for a server that has failed. */
const FIRST_WAIT_MS = 20_000;
const RETRY_WAIT_MS = 3000;
const RETRY_AFTER_MS = 30_000;

interface ServerOptions {
  name: string;
  seconds: number;
  fetch: typeof fetch;
  /** Throws when the entry cannot be filled in. */
  launch(): Launch;
  /** The end of the server that this one replaces, which may hold a port or a lock. */
  after: Promise<unknown>;
  onChange(): void;
}

/** One configured server. It connects at once, and again whenever it is needed and has been lost. */
export class Server implements AsyncDisposable {
  state: 'connecting' | 'connected' | 'stopped' | 'failed' = 'connecting';
  problem: string | null = null;
  /** They outlast a connection, because a call is what starts the server again. */
  offers: Offer[] = [];
  prompts: PromptOffer[] = [];
  readonly #options: ServerOptions;
  readonly #closing = new AbortController();
  readonly #sessions = new Set<Session>();
  #current: Promise<Session> | null = null;
  #vacated: Promise<unknown>;
  #waitUntil = 0;
  #failedAt = 0;
  #negotiate = false;

  constructor(options: ServerOptions) {
    this.#options = options;
    this.#vacated = options.after;
    void this.#session();
  }

  /** Resolves when a turn should wait for it no longer. */
  async ready(signal: AbortSignal): Promise<void> {
    if (this.state === 'failed' && Date.now() - this.#failedAt > RETRY_AFTER_MS) void this.#session();
    if (this.state !== 'connecting' || !this.#current) return;
    const patience = AbortSignal.timeout(Math.max(0, this.#waitUntil - Date.now()));
    await abortable(this.#current, AbortSignal.any([signal, patience])).catch(() => signal.throwIfAborted());
  }

  /** Connects afresh, and leaves the outcome in `state`. */
  async restart(): Promise<void> {
    if (this.state === 'connected' && this.#current) this.#retire(await this.#current);
    await Promise.allSettled([this.#session()]);
  }

  async call(offer: Offer, args: Record<string, unknown>, signal: AbortSignal): Promise<ToolResult> {
    const attempt = async (): Promise<ToolResult | null> => {
      const session = await abortable(this.#session(), signal);
      // What was allowed is the tool as it was listed, and a restart lists it anew.
      if (this.offers.some(({ name, readOnly }) => name === offer.name && (readOnly || !offer.readOnly)))
        return session.call(offer.name, args, signal);
      return { text: `Refused: ${offer.fullName} is gone, or no longer only reads.`, isError: true };
    };
    try {
      const result = (await attempt()) ?? (await attempt());
      if (!result) throw new ProblemError('It keeps forgetting the connection.');
      return result;
    } catch (error) {
      signal.throwIfAborted();
      const { name } = this.#options;
      if (this.#closing.signal.aborted) throw new ProblemError(`The user changed or turned off the server ${name}.`);
      const caution = offer.readOnly ? '' : ' This call may have had its effect, so check before you repeat it.';
      throw new ProblemError(
        `The MCP server ${name} failed, and is started again at the next call.${caution} ${messageOf(error)}`,
      );
    }
  }

  async prompt(name: string, args: Record<string, string>, signal: AbortSignal): Promise<Content> {
    const session = await abortable(this.#session(), signal);
    return contentOfPrompt(await session.prompt(name, args, signal));
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#closing.abort();
    await Promise.allSettled([this.#current, ...[...this.#sessions].map((each) => each[Symbol.asyncDispose]())]);
  }

  #session(): Promise<Session> {
    if (this.#current) return this.#current;
    this.#waitUntil = Date.now() + (this.state === 'failed' ? RETRY_WAIT_MS : FIRST_WAIT_MS);
    const connecting = this.#connect();
    this.#current = connecting;
    this.#become('connecting', this.state === 'failed' ? this.problem : null);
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
        launch: this.#options.launch(),
        seconds: this.#options.seconds,
        fetch: this.#options.fetch,
        negotiate: this.#negotiate,
        onListed: (changed) => {
          this.#take(changed);
          this.#options.onChange();
        },
        onLost: (reason) => {
          this.#retire(session);
          this.#become('stopped', reason);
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
      this.#failedAt = Date.now();
      this.#become('failed', messageOf(error));
      throw error;
    }
  }

  #take({ tools, prompts }: Partial<Listing>): void {
    if (tools) this.offers = offersOf(this.#options.name, tools);
    if (prompts) this.prompts = promptsOf(this.#options.name, prompts);
  }

  #retire(session: Session): void {
    this.#current = null;
    const retired = session.retire().finally(() => this.#sessions.delete(session));
    this.#vacated = session.busy ? Promise.resolve() : retired;
  }

  #become(state: Server['state'], problem: string | null): void {
    this.state = state;
    this.problem = problem;
    this.#options.onChange();
  }
}
