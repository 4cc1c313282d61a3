import { randomBytes } from 'node:crypto';
import {
  auth,
  computeScopeUnion,
  type OAuthClientProvider,
  type OAuthDiscoveryState,
  type StoredOAuthClientInformation,
  type StoredOAuthTokens,
} from '@modelcontextprotocol/client';
import { messageOf, ProblemError } from '../../../../src-shared/problem';
import { oneLine } from '../../../../src-shared/text';
import { abortable } from '../../../common/abortable';
import { rootCause } from '../../../common/root-cause';
import type { OAuthSettings } from '../config/entries';
import type { RemoteLaunch } from '../config/launch';
import { listenForCallback } from './callback';
import { type Challenge, expiryOf, type Grant } from './grant';
import { isSafeAddress } from './tokens';

const PATIENCE_MINUTES = 10;

interface SignInOptions {
  launch: RemoteLaunch;
  challenge: Challenge;
  /** The scope that an earlier sign-in allowed, which a wider sign-in must keep. */
  grantedScope: string | undefined;
  fetch: typeof fetch;
  signal: AbortSignal;
  openBrowser(url: string): void;
  save(grant: Grant): Promise<void>;
}

/** What one sign-in has learnt so far. Each sign-in registers afresh, since a service may forget an earlier client. */
interface Progress {
  discovery?: OAuthDiscoveryState;
  client?: StoredOAuthClientInformation | undefined;
  resource?: string;
  verifier?: string;
  page?: URL;
  tokens?: StoredOAuthTokens;
}

/** Signs in through the browser: discovery, registration, the user's consent with PKCE, and the exchange of the code. */
export async function signIn(options: SignInOptions): Promise<void> {
  const { launch, challenge, grantedScope } = options;
  const settings = launch.oauth ?? {};
  const patience = AbortSignal.timeout(PATIENCE_MINUTES * 60_000);
  const signal = AbortSignal.any([options.signal, patience]);
  const state = randomBytes(24).toString('base64url');
  using callback = await listenForCallback(settings, state);
  const progress: Progress = {};
  const provider = providerOf(progress, settings, callback.url, state);
  const request = {
    serverUrl: launch.url,
    resourceMetadataUrl: challenge.resourceMetadataUrl,
    scope: settings.scopes ?? (challenge.scope && computeScopeUnion(grantedScope, challenge.scope)),
    skipIssuerMetadataValidation: true,
    fetchFn: (input: string | URL, init?: RequestInit) => options.fetch(input, { ...init, signal }),
  };
  let answer: ((text: string) => Promise<void>) | undefined;
  try {
    await auth(provider, request);
    // The system would hand any other kind of address to a program of the server's choosing.
    if (!progress.page || !isSafeAddress(progress.page))
      throw new ProblemError("The server's sign-in page is not an https address, so Muster does not open it.");
    options.openBrowser(progress.page.href);
    const arrived = await abortable(callback.arrival, signal);
    answer = arrived.answer;
    const { query } = arrived;
    await auth(provider, { ...request, authorizationCode: codeIn(query), iss: query.get('iss') ?? undefined });
    await options.save(grantFrom(progress, launch.url));
    await answer('You are signed in. Close this tab and go back to Muster.');
  } catch (error) {
    options.signal.throwIfAborted();
    const message = patience.aborted
      ? `The browser did not come back within ${PATIENCE_MINUTES} minutes. Sign in again.`
      : describe(error, progress);
    await answer?.(`${message}\n\nClose this tab and go back to Muster.`);
    throw new ProblemError(message);
  }
}

function providerOf(
  progress: Progress,
  settings: OAuthSettings,
  redirectUrl: string,
  state: string,
): OAuthClientProvider {
  const { clientId, clientSecret } = settings;
  if (clientId) progress.client = { client_id: clientId, client_secret: clientSecret };
  return {
    redirectUrl,
    clientMetadata: {
      client_name: 'Muster',
      redirect_uris: [redirectUrl],
      response_types: ['code'],
      grant_types: ['authorization_code', 'refresh_token'],
      token_endpoint_auth_method: 'none',
    },
    // The library's warnings would go to the output of `muster run`.
    sdkLogger: {},
    state: () => state,
    discoveryState: () => progress.discovery,
    saveDiscoveryState: (discovery) => void (progress.discovery = checked(discovery)),
    saveResourceUrl: (resource) => void (progress.resource = resource),
    clientInformation: () => progress.client,
    saveClientInformation: (client) => void (progress.client = client),
    codeVerifier: () => progress.verifier ?? '',
    saveCodeVerifier: (verifier) => void (progress.verifier = verifier),
    redirectToAuthorization: (page) => void (progress.page = page),
    tokens: () => undefined,
    saveTokens: (tokens) => void (progress.tokens = tokens),
  };
}

/** Checks that the service is the one that was named. Unlike the library's check, it forgives a trailing slash. */
function checked(discovery: OAuthDiscoveryState): OAuthDiscoveryState {
  const named = discovery.authorizationServerUrl;
  const issuer = discovery.authorizationServerMetadata?.issuer ?? named;
  if (issuer.replace(/\/$/, '') === named.replace(/\/$/, '')) return discovery;
  throw new ProblemError(
    `The sign-in service at ${oneLine(named, 100)} claims to be ${oneLine(issuer, 100)}, so Muster does not use it.`,
  );
}

function codeIn(query: URLSearchParams): string {
  const code = query.get('code');
  if (code) return code;
  const why = oneLine(query.get('error_description') ?? query.get('error') ?? 'no code came back', 200);
  throw new ProblemError(
    `The sign-in was ${query.get('error') === 'access_denied' ? 'denied' : 'refused'} (${why}). Sign in again, or use a token.`,
  );
}

function grantFrom({ discovery, client, resource, tokens, page }: Progress, url: URL): Grant {
  if (!discovery || !client || !tokens) throw new ProblemError('The service gave no token. Sign in again.');
  return {
    url: url.href,
    authorizationServer: discovery.authorizationServerUrl,
    metadata: discovery.authorizationServerMetadata,
    client,
    resource,
    accessToken: tokens.access_token,
    refreshToken: tokens.refresh_token,
    scope: tokens.scope ?? page?.searchParams.get('scope') ?? undefined,
    expiresAt: expiryOf(tokens.expires_in),
  };
}

function describe(error: unknown, { discovery, client }: Progress): string {
  if (error instanceof ProblemError) return error.message;
  const cause = oneLine(messageOf(rootCause(error)), 300);
  if (!discovery || client) return `The sign-in failed: ${cause}`;
  const metadata = discovery.authorizationServerMetadata;
  if (!metadata)
    return 'This server offers no sign-in through the browser. Give it a token in an Authorization header.';
  const cure = 'Enter a client ID that you have registered there, or a token in an Authorization header.';
  return metadata.registration_endpoint
    ? `The sign-in could not begin (${cause}). ${cure}`
    : `Its service takes only clients that it knows. ${cure}`;
}
