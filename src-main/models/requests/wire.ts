import { codeOf, messageOf } from '../../../src-shared/problem';
import { resendingIfStale } from '../../common/http/progress';
import { ProxyError } from '../../common/http/proxy';
import { rootCause } from '../../common/root-cause';
import { dropVendorHeaders } from '../providers/headers';
import type { Provider } from '../providers/providers';

const KEY_HEADERS = ['x-api-key', 'x-goog-api-key', 'api-key'];
/** The model library is given this as its key, and so never holds the real one. */
export const STAND_IN_KEY = 'sk-none';
/** A shorter secret is not hidden, because it would also match parts of ordinary words and numbers. */
const SHORTEST_SECRET = 8;
const OPENAI_HEADERS = ['openai-organization', 'openai-project'];

/** Sets our key and removes any other, because the vendors' clients add credentials from the environment. */
function withKey({ kind, key, official }: Provider, headers: Headers): void {
  const asked = kind === 'openrouter' ? undefined : KEY_HEADERS.find((name) => headers.get(name) === STAND_IN_KEY);
  const isOpenAi = official && kind === 'openai';
  for (const name of ['authorization', ...KEY_HEADERS, ...(isOpenAi ? [] : OPENAI_HEADERS)]) headers.delete(name);
  if (key === null) return;
  if (asked) headers.set(asked, key);
  else if (kind === 'anthropic') headers.set('x-api-key', key);
  else if (kind === 'google') headers.set('x-goog-api-key', key);
  else if (kind === 'azure') headers.set('api-key', key);
  else headers.set('authorization', `Bearer ${key}`);
}

/**
 * What a failure is due to: the provider's `set-up`, which fails every model, an address with `no-api` behind it, a
 * provider that has `no-model` of that id, or something about this `request` that another model might take.
 */
export type Blame = 'set-up' | 'no-api' | 'no-model' | 'request';

export interface Advice {
  reason: string;
  cure: string;
  /** The default is `set-up`. */
  blame?: Blame;
}

export function causeOf(error: unknown): string {
  const cause = rootCause(error);
  return codeOf(cause) ?? messageOf(cause);
}

/** One HTTP request to a provider. It records what happened, because the model library reports only a string. */
export class Wire implements Disposable {
  /** The response's status and headers, once they have come. */
  head: Pick<Response, 'status' | 'ok' | 'headers'> | null = null;
  /** Whether the request was handed to the network. */
  sent = false;
  errorBody = '';
  /** Why the server could not be reached. */
  unreachable: string | null = null;
  /** This is set if the proxy was the reason why the server could not be reached. */
  proxyError: ProxyError | null = null;
  silent = false;
  /** A cloud's token or signature, which takes the place of a key. */
  signIn: Record<string, string> = {};
  /** Why no credentials could be had for a cloud. */
  signInFault: Advice | null = null;

  readonly #connection = new AbortController();
  readonly #watchdog: NodeJS.Timeout;
  readonly signal: AbortSignal;

  constructor(
    readonly provider: Provider,
    readonly silenceSeconds: number,
    stop?: AbortSignal,
  ) {
    this.signal = stop ? AbortSignal.any([stop, this.#connection.signal]) : this.#connection.signal;
    this.#watchdog = setTimeout(() => {
      this.silent = true;
      this.#connection.abort();
    }, silenceSeconds * 1000);
  }

  readonly fetch: typeof fetch = async (url, init) => {
    const headers = this.#headers(init?.headers);
    this.sent = !this.signal.aborted;
    // A redirect would carry the key to a host that the user never named.
    const options = { ...init, headers, signal: this.signal, redirect: 'manual' } as const;
    const response = await resendingIfStale(() => this.provider.fetch(url, options)).catch((error: unknown) => {
      this.failedToReach(error);
      throw error;
    });
    this.head = response;
    if (!response.ok) {
      this.errorBody = this.withoutSecrets(await response.text());
      throw new Error(`HTTP ${response.status}`);
    }
    return new Response(response.body && this.#watched(response.body), response);
  };

  /** Records the error that kept a request from its server. */
  failedToReach(error: unknown): void {
    const cause = rootCause(error);
    this.proxyError = cause instanceof ProxyError ? cause : null;
    this.unreachable = causeOf(error);
  }

  #headers(given: RequestInit['headers']): Headers {
    const headers = new Headers(given);
    // A server that compresses a stream may hold parts of it back.
    headers.set('accept-encoding', 'identity');
    dropVendorHeaders(headers);
    withKey(this.provider, headers);
    for (const [name, value] of Object.entries({ ...this.signIn, ...this.provider.headers })) headers.set(name, value);
    return headers;
  }

  /** Hides our secrets in a text. Servers repeat what they were sent, as AWS does if a signature is wrong. */
  withoutSecrets(text: string): string {
    const secrets = [...this.provider.secrets, ...Object.values(this.signIn)];
    return secrets
      .map((secret) => secret.replace(/^(Bearer|Basic) /i, ''))
      .filter((secret) => secret.length >= SHORTEST_SECRET)
      .reduce((rest, secret) => rest.replaceAll(secret, '[secret]'), text);
  }

  #watched(body: ReadableStream<Uint8Array>): ReadableStream<Uint8Array> {
    const reader = body.getReader();
    return new ReadableStream({
      pull: async (controller) => {
        const { done, value } = await reader.read();
        if (done) return controller.close();
        if (!this.signal.aborted) this.#watchdog.refresh();
        controller.enqueue(value);
      },
      // After a hang-up there is nothing left to cancel.
      cancel: (reason) => (this.signal.aborted ? undefined : reader.cancel(reason)),
    });
  }

  [Symbol.dispose](): void {
    clearTimeout(this.#watchdog);
    this.#connection.abort();
  }
}
