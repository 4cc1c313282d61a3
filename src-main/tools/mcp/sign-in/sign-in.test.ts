import { once } from 'node:events';
import { createServer } from 'node:net';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { httpFetch } from '../../../common/http/fetch';
import { serve } from '../../testing/web-server';
import { authorizingServer } from '../testing/authorizing';
import { bench } from '../testing/bench';
import { PATIENT } from '../testing/programs';
import { SignIns } from './sign-ins';
import { Tokens } from './tokens';

const REF = { key: 'g' };
const HELLO = 'Ada, with [hidden]';

afterEach(() => void vi.useRealTimers());

/** The browser is a `fetch` that follows the service's redirect back to Muster. */
async function connect(entry: object) {
  const b = bench({ g: entry });
  const browser = { follows: true, opened: [], shown: [] as Promise<string>[] };
  const openBrowser = (url: string) => {
    browser.opened.push(url);
    if (browser.follows) browser.shown.push(fetch(url).then((page) => page.text()));
  };
  const signIns = new SignIns({ servers: b.mcp, fetch: httpFetch, openBrowser });
  await b.ready();
  const signIn = async () => {
    await signIns.signIn(REF, false);
    await b.ready();
  };
  return { ...b, browser, signIns, signIn };
}

async function guarded(options = {}) {
  const service = await authorizingServer(options);
  onTestFinished(service.close);
  return service;
}

test.each(['http', 'sse'])('signs in over %s only when asked, with discovery, registration and PKCE', async (type) => {
  const service = await guarded();
  const b = await connect({ type, url: type === 'sse' ? service.oldUrl : service.url });
  expect(b.info('g')).toMatchObject({ state: 'needs-sign-in', signIn: { wanted: true, kept: null } });
  expect([service.heard, b.browser.opened]).toEqual([[], []]);

  await b.signIn();
  expect(service.heard).toEqual(['register', 'authorize read', 'exchange']);
  expect(new URL(b.browser.opened[0]).searchParams.get('code_challenge_method')).toBe('S256');
  expect(await b.browser.shown[0]).toContain('You are signed in');
  expect(b.info('g')).toMatchObject({ state: 'connected', signIn: { wanted: false, kept: 'memory', page: null } });
  expect(await b.text('g__whoami')).toBe(HELLO);
  for (const token of service.given) expect(b.file() + JSON.stringify(b.mcp.list())).not.toContain(token);

  service.expire();
  expect(await b.text('g__whoami')).toBe(HELLO);
});

test('twenty calls that find the token expired share one refresh', async () => {
  const service = await guarded();
  const b = await connect({ url: service.url });
  await b.signIn();
  for (const round of [1, 2]) {
    service.expire();
    expect(await Promise.all(Array.from({ length: 20 }, () => b.text('g__whoami')))).toEqual(Array(20).fill(HELLO));
    expect(service.heard.slice(3)).toEqual(Array(round).fill('refresh'));
  }
});

test('a token whose time is up is renewed before it is sent', async () => {
  const service = await guarded();
  const b = await connect({ url: service.url });
  await b.signIn();
  vi.setSystemTime(Date.now() + 3_600_000);
  expect(await b.text('g__whoami')).toBe(HELLO);
  expect(service.heard.slice(3)).toEqual(['refresh']);
});

test('a service that is down costs no sign-in, and one that has ended it asks for another', async () => {
  const service = await guarded();
  const b = await connect({ url: service.url });
  await b.signIn();
  service.expire();
  service.isDown = true;
  await expect(b.call('g__whoami')).rejects.toThrow('could not be renewed (Down for repairs)');
  service.isDown = false;
  expect(await b.text('g__whoami')).toBe(HELLO);

  service.endAll();
  await expect(b.call('g__whoami')).rejects.toThrow(/until the user signs in.*has ended/);
  expect(b.info('g')).toMatchObject({ state: 'needs-sign-in', signIn: { kept: null } });
  expect(b.browser.opened).toHaveLength(1);
  await b.signIn();
  expect(await b.text('g__whoami')).toBe(HELLO);
});

test('an expired token with nothing to renew it asks for a sign-in', async () => {
  const service = await guarded({ refreshes: false });
  const b = await connect({ url: service.url });
  await b.signIn();
  service.expire();
  await expect(b.call('g__whoami')).rejects.toThrow('until the user signs in');
  expect(b.info('g').state).toBe('needs-sign-in');
});

test('a denial is reported in the window and in the browser, and saves nothing', async () => {
  const service = await guarded();
  service.consents = false;
  const b = await connect({ url: service.url });
  await expect(b.signIn()).rejects.toThrow('The sign-in was denied (The user said no).');
  expect(await b.browser.shown[0]).toContain('was denied');
  expect([b.keys.size, b.info('g').state, b.info('g').signIn.page]).toEqual([0, 'needs-sign-in', null]);
});

test.each([
  ['Cancel', (b) => b.signIns.cancel(REF)],
  ['removing the server', (b) => b.editor.remove('g')],
])('an answer with the wrong state is ignored, and %s ends the wait and closes the port', async (_, end) => {
  const service = await guarded();
  const b = await connect({ url: service.url });
  b.browser.follows = false;
  const waiting = b.signIn();
  await expect.poll(() => b.info('g').signIn.page, PATIENT).toContain('/authorize?');
  const back = new URL(b.browser.opened[0]).searchParams.get('redirect_uri');
  expect((await fetch(`${back}?code=other&state=other`)).status).toBe(400);
  await end(b);
  await waiting;
  await expect(fetch(back)).rejects.toThrow('fetch failed');
  expect([service.heard, b.keys.size]).toEqual([['register'], 0]);
});

test('signing out revokes the sign-in, and takes the tools away', async () => {
  const service = await guarded();
  const b = await connect({ url: service.url });
  await b.signIn();
  await b.signIns.signOut(REF);
  await b.ready();
  expect([service.heard.at(-1), b.keys.size, b.toolNames(), b.info('g').state]).toEqual([
    'revoke',
    0,
    [],
    'needs-sign-in',
  ]);
});

test('a tool that needs a wider scope asks for it, while the others go on', async () => {
  const service = await guarded();
  const b = await connect({ url: service.url });
  await b.signIn();
  await expect(b.call('g__audit')).rejects.toThrow('more permissions');
  expect(await b.text('g__whoami')).toBe(HELLO);
  expect(b.info('g').signIn.wanted).toBe(true);
  await b.signIn();
  expect(service.heard).toContain('authorize read admin');
  expect(await b.text('g__audit')).toBe('All is well.');
});

test('a sign-in follows a rename, and its token goes to no other address', async () => {
  const service = await guarded();
  const other = await serve((response) => response.writeHead(401).end());
  const b = await connect({ url: service.url });
  await b.signIn();
  await b.editor.save({ key: 'g', name: 'h', target: { url: service.url }, secrets: [], unprotected: false });
  await b.ready();
  expect(await b.text('h__whoami')).toBe(HELLO);
  b.settings.set(['mcpServers', 'h', 'url'], other.url);
  await b.ready();
  expect(b.info('h').state).toBe('needs-sign-in');
  expect(new Set(other.requests.map(({ headers }) => headers.authorization))).toEqual(new Set([undefined]));
});

test('a service that registers no clients says so, and takes one from the form', async () => {
  const holder = createServer().listen(0, '127.0.0.1');
  await once(holder, 'listening');
  const { port } = holder.address();
  const client = {
    client_id: 'mine',
    client_secret: 'hunter-two',
    redirect_uris: [`http://localhost:${port}/callback`],
  };
  const service = await guarded({ client });
  const b = await connect({ url: service.url });
  await expect(b.signIn()).rejects.toThrow('Enter a client ID');

  const form = { key: 'g', name: 'g', target: { url: service.url }, secrets: [], unprotected: false };
  await b.editor.save({ ...form, client: { id: 'mine', secret: 'hunter-two', port } });
  await b.editor.save(form);
  await b.ready();
  expect(JSON.parse(b.file()).mcpServers.g.oauth).toEqual({
    clientId: 'mine',
    clientSecret: '${keychain}',
    callbackPort: port,
  });
  await expect(b.signIn()).rejects.toThrow(`cannot listen on port ${port}`);
  await once(holder.close(), 'close');
  await b.signIn();
  service.expire();
  expect(await b.text('g__whoami')).toBe(HELLO);
});

test('a server that wants a key and has no sign-in says what to do', async () => {
  const site = await serve((response, { url }) => response.writeHead(url === '/mcp' ? 401 : 404).end());
  const b = await connect({ url: `${site.url}/mcp` });
  await expect(b.signIn()).rejects.toThrow('offers no sign-in through the browser. Give it a token');
});

test.each([
  [{ authorization_endpoint: 'notes://open' }, 'not an https address'],
  [{ issuer: 'http://127.0.0.1/another' }, 'claims to be http://127.0.0.1/another'],
])('no page is opened for a service with %o', async (odd, message) => {
  const site = await serve((response, { url }) => {
    const metadata = {
      issuer: site.url,
      authorization_endpoint: `${site.url}/authorize`,
      token_endpoint: `${site.url}/token`,
      response_types_supported: ['code'],
      ...odd,
    };
    if (url !== '/.well-known/oauth-authorization-server') return response.writeHead(url === '/mcp' ? 401 : 404).end();
    response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(metadata));
  });
  const b = await connect({ url: `${site.url}/mcp`, oauth: { clientId: 'mine' } });
  b.browser.follows = false;
  await expect(b.signIn()).rejects.toThrow(message);
  expect(b.browser.opened).toEqual([]);
});

test('quitting waits for a renewal that is under way, and begins no other', async () => {
  const service = await guarded();
  const b = await connect({ url: service.url });
  await b.signIn();
  const tokens = new Tokens({ vault: b.mcp.vault, name: 'sign-in:mcp:g' }, new URL(service.url), httpFetch);
  vi.setSystemTime(Date.now() + 3_600_000);
  void tokens.token();
  await tokens.finish();
  expect(b.keys.get('sign-in:mcp:g')).toContain(service.given[3]);
  vi.setSystemTime(Date.now() + 3_600_000);
  expect(await tokens.token()).toBe(service.given[2]);
});

test.each([401, 403])('a server that answers %i to a key is not taken to want only a sign-in', async (status) => {
  const site = await serve((response) => response.writeHead(status).end());
  const b = await connect({ url: site.url, headers: { 'X-Key': 'hunter-two' } });
  expect(b.info('g')).toMatchObject({ state: 'needs-sign-in', problem: expect.stringContaining('check its headers') });
});
