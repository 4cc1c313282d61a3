import { setTimeout as sleep } from 'node:timers/promises';
import {
  type AuthProvider,
  extractWWWAuthenticateParams,
  OAuthError,
  refreshAuthorization,
} from '@modelcontextprotocol/client';
import { messageOf, ProblemError } from '../../../../src-shared/problem';
import { oneLine } from '../../../../src-shared/text';
import { logSwallowed } from '../../../common/diagnostics';
import { rootCause } from '../../../common/root-cause';
import { type Account, expiryOf, type Grant, grantOf, SignInNeeded } from './grant';

const TIMEOUT_MS = 30_000;
const FINISH_MS = 5000;
const LOCKED =
  'A sign-in is saved, but the keyring is locked or out of reach, as under cron or SSH. Unlock it and start Muster again.';
const FINAL_CODES = new Set([
  'invalid_grant',
  'invalid_client',
  'unauthorized_client',
  'invalid_token',
  'access_denied',
]);

/** Sends a server's saved token, and renews it. It never opens a browser, which only the user's own click does. */
export class Tokens implements AuthProvider {
  /** Every token that the server was sent, and so could repeat. */
  readonly sent = new Set<string>();
  /** The renewals under way, by refresh token. Many services end the whole sign-in if a refresh token is used twice. */
  readonly #renewals = new Map<string, Promise<void>>();
  #finished = false;
  readonly #refused = new WeakMap<Response, string | null>();

  constructor(
    private readonly account: Account,
    private readonly url: URL,
    private readonly send: typeof fetch,
  ) {}

  /** The transport's `fetch`. It notes which token was refused, as a late refusal of an old token needs no renewal. */
  readonly fetch: typeof fetch = async (input, init) => {
    const response = await this.send(input, init);
    if (response.status === 401) this.#refused.set(response, new Headers(init?.headers).get('authorization'));
    return response;
  };

  async token(): Promise<string | undefined> {
    const grant = this.#grant();
    // The old token may still work. If it does not, the refusal leads to another try, whose fault is reported.
    if (grant && hasExpired(grant))
      await this.#renew(grant).catch((error: unknown) => logSwallowed('renewing an MCP token', error));
    const token = this.#grant()?.accessToken;
    if (token) this.sent.add(token);
    return token;
  }

  async onUnauthorized({ response }: { response: Response }): Promise<void> {
    const refused = this.#refused.get(response);
    const isRefused = (grant: Grant): boolean => refused === `Bearer ${grant.accessToken}`;
    await this.account.vault.reload(this.account.name);
    const before = this.#grant();
    if (before && isRefused(before)) await this.#renew(before);
    const after = this.#grant();
    if (after && !(isRefused(after) && !after.refreshToken)) return;
    const isLocked = this.account.vault.isLocked(this.account.name) && !after;
    const message = isLocked
      ? LOCKED
      : refused || this.sent.size > 0
        ? 'Its sign-in has ended.'
        : 'It answered HTTP 401.';
    throw new SignInNeeded(message, extractWWWAuthenticateParams(response));
  }

  /** Begins no more renewals, and waits for the one under way: quitting before it is saved would lose the sign-in. */
  async finish(): Promise<void> {
    this.#finished = true;
    await Promise.race([Promise.allSettled(this.#renewals.values()), sleep(FINISH_MS, undefined, { ref: false })]);
  }

  #grant(): Grant | null {
    const grant = grantOf(this.account);
    return grant?.url === this.url.href ? grant : null;
  }

  #renew(grant: Grant): Promise<void> {
    const { refreshToken } = grant;
    if (!refreshToken || this.#finished) return Promise.resolve();
    const renewals = this.#renewals;
    const renewal = renewals.get(refreshToken) ?? this.#refresh(grant).finally(() => renewals.delete(refreshToken));
    renewals.set(refreshToken, renewal);
    return renewal;
  }

  async #refresh(stale: Grant): Promise<void> {
    const { vault, name } = this.account;
    // The window and `muster run` share a sign-in, so one renews it and the other then finds the new tokens.
    using _claim = await vault.claim(name);
    await vault.reload(name);
    const grant = this.#grant();
    if (!grant?.refreshToken || (grant.accessToken !== stale.accessToken && !hasExpired(grant))) return;
    const { refreshToken } = grant;
    // The user can sign in anew, or remove the server, at any time.
    const isCurrent = async (): Promise<boolean> => {
      await vault.reload(name);
      return this.#grant()?.accessToken === grant.accessToken;
    };
    let renewed: Grant;
    try {
      const tokens = await refreshAuthorization(grant.authorizationServer, {
        metadata: grant.metadata,
        clientInformation: grant.client,
        refreshToken,
        resource: grant.resource,
        fetchFn: (input, init) => this.send(input, { ...init, signal: AbortSignal.timeout(TIMEOUT_MS) }),
      });
      renewed = {
        ...grant,
        accessToken: tokens.access_token,
        refreshToken: tokens.refresh_token ?? refreshToken,
        expiresAt: expiryOf(tokens.expires_in),
      };
    } catch (error) {
      if (error instanceof OAuthError && FINAL_CODES.has(error.code)) {
        if (await isCurrent()) await vault.remove(name);
        return;
      }
      const cause = oneLine(messageOf(rootCause(error)).replaceAll(refreshToken, '[hidden]'), 200);
      throw new ProblemError(`Its sign-in could not be renewed (${cause}). Try again later, or sign in again.`);
    }
    if (await isCurrent()) await vault.update(name, JSON.stringify(renewed));
  }
}

function hasExpired({ expiresAt = Infinity }: Grant): boolean {
  return expiresAt <= Date.now();
}

/** Asks the service to end a sign-in. Muster has forgotten the tokens by then, so a failure changes nothing here. */
export async function revoke(
  { metadata, client, accessToken, refreshToken }: Grant,
  send: typeof fetch,
): Promise<void> {
  const endpoint = metadata && 'revocation_endpoint' in metadata && metadata.revocation_endpoint;
  if (typeof endpoint !== 'string' || !isSafeAddress(URL.parse(endpoint))) return;
  const { client_id, client_secret } = client;
  const body = new URLSearchParams({ token: refreshToken ?? accessToken, client_id });
  if (client_secret) body.set('client_secret', client_secret);
  await send(endpoint, { method: 'POST', body, redirect: 'error', signal: AbortSignal.timeout(5000) }).then(
    (response) => response.body?.cancel(),
    (error: unknown) => logSwallowed('revoking an MCP token', error),
  );
}

export function isSafeAddress(url: URL | null): boolean {
  return (
    url?.protocol === 'https:' ||
    (url?.protocol === 'http:' && /^(localhost|127(\.\d+){3}|\[::1\])$/.test(url.hostname))
  );
}
