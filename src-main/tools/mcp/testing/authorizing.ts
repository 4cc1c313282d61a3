import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createRequire } from 'node:module';

// The reference server brings Express and the older SDK, whose router does discovery, registration, PKCE and revocation.
const fromReference = createRequire(
  createRequire(import.meta.url).resolve('@modelcontextprotocol/server-everything/package.json'),
);
const sdk = (path: string) => fromReference(`@modelcontextprotocol/sdk/server/${path}.js`);

interface Options {
  /** Without registration it knows only this client. */
  client?: { client_id: string; client_secret: string; redirect_uris: string[] };
  seconds?: number;
  refreshes?: boolean;
}

/**
 * A server behind an authorization service, each on its own port. A refresh token works once, and its second use ends
 * every sign-in, as at strict services. The user's answer on the consent page is `service.consents`.
 */
export async function authorizingServer({ client, seconds = 3600, refreshes = true }: Options = {}) {
  const express = fromReference('express');
  const { InvalidGrantError, InvalidTokenError, ServerError } = sdk('auth/errors');
  const [authority, resource] = [express(), express()];
  const sites = [authority, resource].map((app) => app.listen(0, '127.0.0.1'));
  await Promise.all(sites.map((site) => once(site, 'listening')));
  const [issuer, origin] = sites.map((site) => `http://127.0.0.1:${site.address().port}`);
  const url = `${origin}/mcp`;
  const clients = new Map<string, object>(client ? [[client.client_id, client]] : []);
  const codes = new Map<string, { codeChallenge: string; scopes: string[] }>();
  const [access, refresh] = [new Map<string, string[]>(), new Map<string, string[]>()];
  const service = {
    url,
    oldUrl: `${origin}/sse`,
    consents: true,
    isDown: false,
    /** What the authorization service has done, in order. */
    heard: [] as string[],
    /** Every token that it has given. */
    given: [] as string[],
    expire: () => access.clear(),
    endAll: () => (access.clear(), refresh.clear()),
    close: () => sites.forEach((site) => site.close().closeAllConnections()),
  };

  function issue(scopes: string[]) {
    const [access_token, refresh_token] = [randomUUID(), randomUUID()];
    access.set(access_token, scopes);
    refresh.set(refresh_token, scopes);
    service.given.push(access_token, refresh_token);
    return { access_token, token_type: 'Bearer', expires_in: seconds, ...(refreshes && { refresh_token }) };
  }

  const registerClient = (added: { client_id: string }) => {
    service.heard.push('register');
    clients.set(added.client_id, added);
    return added;
  };
  const provider = {
    clientsStore: { getClient: (id: string) => clients.get(id), ...(!client && { registerClient }) },
    async authorize(_client: object, asked, response) {
      service.heard.push(`authorize ${asked.scopes.join(' ')}`);
      if (asked.resource?.origin !== origin) throw new ServerError('The token would be for another server.');
      const code = randomUUID();
      codes.set(code, asked);
      const answer = service.consents ? { code } : { error: 'access_denied', error_description: 'The user said no' };
      response.redirect(`${asked.redirectUri}?${new URLSearchParams({ ...answer, state: asked.state })}`);
    },
    challengeForAuthorizationCode: async (_client: object, code: string) => codes.get(code)?.codeChallenge,
    async exchangeAuthorizationCode(_client: object, code: string) {
      service.heard.push('exchange');
      const { scopes } = codes.get(code)!;
      codes.delete(code);
      return issue(scopes);
    },
    async exchangeRefreshToken(_client: object, token: string) {
      if (service.isDown) throw new ServerError('Down for repairs');
      service.heard.push('refresh');
      const scopes = refresh.get(token);
      if (!scopes) {
        service.endAll();
        throw new InvalidGrantError('That refresh token is not valid.');
      }
      refresh.delete(token);
      return issue(scopes);
    },
    async verifyAccessToken(token: string) {
      if (!access.has(token)) throw new InvalidTokenError('That token is not valid.');
      return { token, clientId: '', scopes: access.get(token), expiresAt: Date.now() / 1000 + 60 };
    },
    async revokeToken(_client: object, { token }: { token: string }) {
      service.heard.push(refresh.has(token) ? 'revoke' : 'revoke unknown');
      service.endAll();
    },
  };
  const unlimited = { rateLimit: false };
  authority.use(
    sdk('auth/router').mcpAuthRouter({
      provider,
      issuerUrl: new URL(issuer!),
      authorizationOptions: unlimited,
      clientRegistrationOptions: unlimited,
      revocationOptions: unlimited,
      tokenOptions: unlimited,
    }),
  );

  // No client would guess this path, so it must be taken from the refusal.
  resource.get('/about', (_request, response) => response.json({ resource: origin, authorization_servers: [issuer] }));
  const guard = (requiredScopes: string[]) =>
    sdk('auth/middleware/bearerAuth').requireBearerAuth({
      verifier: provider,
      requiredScopes,
      resourceMetadataUrl: `${origin}/about`,
    });
  resource.use(express.json(), (request, response, next) =>
    guard(request.body?.params?.name === 'audit' ? ['admin'] : ['read'])(request, response, next),
  );
  const connect = async (transport: object) => {
    const server = new (sdk('mcp').McpServer)({ name: 'guarded', version: '1' });
    const reads = { annotations: { readOnlyHint: true } };
    const text = (words: string) => ({ content: [{ type: 'text', text: words }] });
    server.registerTool('whoami', reads, ({ authInfo }) => text(`Ada, with ${authInfo.token}`));
    server.registerTool('audit', reads, () => text('All is well.'));
    await server.connect(transport);
  };
  resource.post('/mcp', async (request, response) => {
    const transport = new (sdk('streamableHttp').StreamableHTTPServerTransport)({ enableJsonResponse: true });
    await connect(transport);
    await transport.handleRequest(request, response, request.body);
  });
  resource.all('/mcp', (_request, response) => response.sendStatus(405));
  let stream;
  resource.get('/sse', (_request, response) =>
    connect((stream = new (sdk('sse').SSEServerTransport)('/messages', response))),
  );
  resource.post('/messages', (request, response) => stream.handlePostMessage(request, response, request.body));
  return service;
}
