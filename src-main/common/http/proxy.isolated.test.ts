import { createServer, type RequestListener } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { createServer as createTcpServer } from 'node:net';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { httpFetch, sendRequest, setProxySender } from './fetch';
import type { Outgoing } from './outgoing';
import { ProxyError, routesTo, setSystemProxy } from './proxy';
import { certificateFor, clearProxyVariables, listen, secureSite, socksProxy, tunnelProxy } from './testing/proxies';

beforeEach(clearProxyVariables);
afterEach(() => {
  vi.unstubAllEnvs();
  setSystemProxy(async () => 'DIRECT');
});

const routes = async (url: string) => (await routesTo(new URL(url))).map((route) => route?.href ?? 'direct');
/** Sends a pinned request, which is the only kind that undici takes through a proxy. */
const get = async (url: string, options: Partial<Outgoing> = {}) =>
  (await sendRequest({ url: new URL(url), method: 'GET', headers: new Headers(), pinned: {}, ...options })).text();
/** With this, a request that goes past the system's proxy still stays on loopback. */
const pinned = {
  lookup: (_name, { all }, done) =>
    all ? done(null, [{ address: '127.0.0.1', family: 4 }]) : done(null, '127.0.0.1', 4),
};
const echo: RequestListener = ({ url, headers }, response) =>
  response.end(`${url} ${headers.host} ${headers['proxy-authorization']}`);

test("the variables come before the system's settings, and each scheme has its own", async () => {
  setSystemProxy(async () => 'PROXY a.test:1;HTTPS b.test:2; SOCKS c.test:3; QUIC d.test:4; DIRECT');
  expect(await routes('https://x.test')).toEqual([
    'http://a.test:1/',
    'https://b.test:2/',
    'socks4://c.test:3',
    'direct',
  ]);
  vi.stubEnv('HTTPS_PROXY', 'secure.test:8');
  expect([await routes('https://x.test'), await routes('http://x.test')]).toEqual([
    ['http://secure.test:8/'],
    ['direct'],
  ]);
  vi.stubEnv('all_proxy', 'socks5h://all.test:9');
  expect(await routes('http://x.test')).toEqual(['socks5://all.test:9']);
});

test.each([
  ['socks4', 'socks4'],
  ['socks4a', 'socks4'],
  ['socks', 'socks5'],
  ['SOCKS5', 'socks5'],
])('a variable with the scheme %s names a %s proxy', async (scheme, kind) => {
  vi.stubEnv('all_proxy', `${scheme}://all.test:9`);
  expect(await routes('http://x.test')).toEqual([`${kind}://all.test:9`]);
});

test.each(['localhost', 'app.localhost', '127.8.0.1', '[::1]', '169.254.1.1', '[fe80::1]'])(
  'no proxy is chosen for %s',
  async (host) => {
    vi.stubEnv('http_proxy', 'proxy.test:1');
    expect(await routes(`http://${host}:81`)).toEqual(['direct']);
  },
);

test.each([
  ['corp.test', ['corp.test', 'a.b.corp.test:81'], ['mycorp.test', 'corp.test.other.test', 'corpxtest']],
  ['.corp.test', ['a.corp.test'], ['corp.test']],
  ['other.test, *.Corp.test', ['a.corp.test', 'other.test'], ['corp.test']],
  ['corp.test:81', ['corp.test:81'], ['corp.test', 'corp.test:811']],
  ['10.0.0.0/8', ['10.2.3.4'], ['11.0.0.1', '[fd00::1]', '10.test']],
  ['192.168.*', ['192.168.1.2'], ['192.169.1.2']],
  ['fd00::1 [fd00::2]:81 fc00::/16', ['[fd00::1]', '[fd00::2]:81', '[fc00::9]'], ['[fd00::2]']],
  ['<local>', ['intranet'], ['a.test']],
  ['*', ['a.test', '10.0.0.1'], []],
])('NO_PROXY=%s covers %j and not %j', async (rules, covered, others) => {
  vi.stubEnv('http_proxy', 'proxy.test:1');
  vi.stubEnv('NO_PROXY', rules);
  for (const host of covered) expect([host, await routes(`http://${host}`)]).toEqual([host, ['direct']]);
  for (const host of others) expect([host, await routes(`http://${host}`)]).toEqual([host, ['http://proxy.test:1/']]);
});

test('a variable that names no proxy is an error, which does not repeat it', async () => {
  vi.stubEnv('http_proxy', 'ftp://me:secret@proxy.test');
  await expect(routes('http://x.test')).rejects.toThrow(/^(?!.*secret).*does not name a proxy/);
});

test("a request that is not pinned goes to the app's sender, with all of its routes", async () => {
  setProxySender(async ({ url }, proxy, others) => Response.json([url, proxy, others]));
  setSystemProxy(async () => 'SOCKS a.test:1; PROXY b.test:2; DIRECT');
  const response = await httpFetch('http://x.test/a');
  expect(await response.json()).toEqual(['http://x.test/a', 'socks4://a.test:1', ['http://b.test:2/', null]]);
});

test.each(['socks5', 'socks4'])('a %s proxy is given the name, in SOCKS5', async (scheme) => {
  const proxy = await socksProxy((await listen(createServer(echo))).port);
  vi.stubEnv('ALL_PROXY', `${scheme}://${proxy.host}`);
  expect(await get('http://x.test/a')).toBe('/a x.test undefined');
  expect(proxy.targets).toEqual(['x.test:80']);
});

test('the route is chosen again at each redirect', async () => {
  const here = await listen(createServer(echo));
  setProxySender(async () => Response.redirect(`http://${here.host}/b`));
  vi.stubEnv('http_proxy', 'me:secret@proxy.test:1');
  expect(await (await httpFetch('http://x.test/a')).text()).toBe(`/b ${here.host} undefined`);
});

test("the system's next proxy is tried when one is down", async () => {
  const [down, site] = [await listen(createServer()), await listen(createServer(echo))];
  const up = await tunnelProxy(site.port);
  down.close();
  setSystemProxy(async () => `PROXY ${down.host}; SOCKS5 ${down.host}; PROXY ${up.host}`);
  expect(await get(`http://x.test:${site.port}/`, { pinned })).toContain('x.test');
  expect(up.targets).toEqual([site.host]);
});

test.each(['http', 'https'])('a proxy that is down is named, for an address in %s', async (scheme) => {
  const down = await listen(createServer());
  down.close();
  vi.stubEnv('all_proxy', down.host);
  await expect(get(`${scheme}://x.test/`)).rejects.toThrow(
    new RegExp(`^The proxy ${down.host} did not connect .*ECONNREFUSED`),
  );
});

test("a pinned request goes direct if the system's proxy wants a sign-in", async () => {
  const site = await listen(createServer(echo));
  const proxy = await tunnelProxy(site.port, 'me:secret');
  setSystemProxy(async () => `PROXY ${proxy.host}`);
  expect(await get(`http://x.test:${site.port}/`, { pinned })).toBe(`/ x.test:${site.port} undefined`);
});

test("a pinned request that the system's proxy forbids does not go direct", async () => {
  const site = await listen(createServer(echo));
  const proxy = await listen(createServer().on('connect', (_request, client) => client.end('HTTP/1.1 403 No\r\n\r\n')));
  setSystemProxy(async () => `PROXY ${proxy.host}`);
  await expect(get(`http://x.test:${site.port}/`, { pinned })).rejects.toMatchObject({ status: 403 });
});

test('a request that has left is not sent again by the next route', async () => {
  const dropping = await tunnelProxy((await listen(createServer(({ socket }) => socket.destroy()))).port);
  const site = await listen(createServer(echo));
  const next = await tunnelProxy(site.port);
  setSystemProxy(async () => `PROXY ${dropping.host}; PROXY ${next.host}`);
  await expect(get(`http://x.test:${site.port}/`, { pinned })).rejects.toMatchObject({ code: 'ECONNRESET' });
});

test.each([
  ['http', 'end'],
  ['http', 'resetAndDestroy'],
  ['socks5', 'end'],
  ['socks5', 'resetAndDestroy'],
])('a proxy of the kind %s that hangs up by %s is named, and is not asked again', async (scheme, hangUp) => {
  let connections = 0;
  const proxy = await listen(createTcpServer((socket) => socket.once('data', () => (connections++, socket[hangUp]()))));
  vi.stubEnv('https_proxy', `${scheme}://${proxy.host}`);
  await expect(get('https://x.test/')).rejects.toBeInstanceOf(ProxyError);
  expect(connections).toBe(1);
});

test('an abort ends the wait for a proxy that does not answer', async () => {
  const stop = new AbortController();
  const proxy = await listen(createServer().on('connect', () => stop.abort(new Error('stopped'))));
  vi.stubEnv('https_proxy', proxy.host);
  await expect(get('https://x.test', { signal: stop.signal })).rejects.toThrow('stopped');
});

// The certificates are made by the openssl program, which Windows lacks.
describe.skipIf(process.platform === 'win32')('HTTPS', () => {
  test('goes through a tunnel, with a password, and a wrong one is named by its status', async () => {
    const proxy = await tunnelProxy((await secureSite('x.test')).port, 'me:p@ss');
    vi.stubEnv('https_proxy', `http://me:p%40ss@${proxy.host}`);
    expect(await get('https://x.test/')).toBe('x.test');
    expect(proxy.targets).toEqual(['x.test:443']);
    vi.stubEnv('https_proxy', `http://me:wrong@${proxy.host}`);
    const error = await get('https://x.test/').catch((caught) => caught);
    expect(error).toBeInstanceOf(ProxyError);
    expect([error.status, error.message]).toEqual([407, expect.not.stringContaining('wrong')]);
  });

  test.each([
    ['http', tunnelProxy],
    ['socks5', socksProxy],
  ])("behind a proxy of the kind %s, an untrusted certificate is the server's fault", async (scheme, start) => {
    const proxy = await start((await secureSite('x.test', { trusted: false })).port);
    vi.stubEnv('https_proxy', `${scheme}://${proxy.host}`);
    await expect(get('https://x.test/')).rejects.toMatchObject({ code: 'DEPTH_ZERO_SELF_SIGNED_CERT' });
  });

  test('a proxy that speaks TLS is checked against its own name', async () => {
    const site = await listen(createServer(echo));
    const proxy = await tunnelProxy(site.port, undefined, createSecureServer(certificateFor('localhost')));
    vi.stubEnv('http_proxy', `https://localhost:${proxy.port}`);
    expect(await get('http://x.test/')).toBe('/ x.test undefined');
  });
});
