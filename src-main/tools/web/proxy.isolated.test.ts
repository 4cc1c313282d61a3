import { once } from 'node:events';
import { connect } from 'node:net';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { setSystemProxy } from '../../common/http/proxy';
import { clearProxyVariables, secureSite, socksProxy, tunnelProxy } from '../../common/http/testing/proxies';
import { serve } from '../testing/web-server';
import { isPublicAddress } from './addresses';
import { download } from './download';

// Every name leads to the test's own servers.
vi.mock('node:dns', () => ({
  lookup: (_name, { all }, done) =>
    all ? done(null, [{ address: '127.0.0.1', family: 4 }]) : done(null, '127.0.0.1', 4),
}));
vi.mock('./addresses', { spy: true });
afterEach(() => {
  vi.unstubAllEnvs();
  setSystemProxy(async () => 'DIRECT');
  vi.mocked(isPublicAddress).mockReset();
});

beforeEach(clearProxyVariables);

async function behindProxy(status = '200 OK') {
  const site = await serve((response) => response.end('the page'));
  const proxy = await serve(() => {});
  const tunnels = [];
  proxy.server.on('connect', ({ url, headers }, client) => {
    tunnels.push([url, headers['proxy-authorization']]);
    const upstream = connect(site.port, '127.0.0.1');
    client.write(`HTTP/1.1 ${status}\r\n\r\n`);
    for (const [from, to] of [
      [client, upstream],
      [upstream, client],
    ])
      from.on('error', () => to.destroy()).pipe(to);
  });
  vi.stubEnv('http_proxy', `http://me:p%40ss@${proxy.host}`);
  const get = async (allowed) => {
    const page = await download(new URL(`http://docs.test:${site.port}/`), allowed, new AbortController().signal);
    return page.bytes.toString();
  };
  return { site, tunnels, get };
}

test('gives the proxy the address that was checked, and the site its own name', async () => {
  const { site, tunnels, get } = await behindProxy();
  vi.mocked(isPublicAddress).mockReturnValue(true);
  expect(await get(false)).toBe('the page');
  expect(tunnels).toEqual([[site.host, `Basic ${btoa('me:p@ss')}`]]);
  expect(site.requests[0].headers.host).toBe(`docs.test:${site.port}`);
  expect(site.requests[0].headers).not.toHaveProperty('proxy-authorization');
});

test('refuses a name with a private address before the proxy hears of it, unless it is allowed', async () => {
  const { site, tunnels, get } = await behindProxy();
  await expect(get(false)).rejects.toThrow('private network');
  expect(tunnels).toEqual([]);
  expect(await get(['docs.test'])).toBe('the page');
  expect(tunnels[0][0]).toBe(`docs.test:${site.port}`);
});

test('names a proxy that refuses, without its password, and goes past it for NO_PROXY', async () => {
  const { tunnels, get } = await behindProxy('407 Proxy Authentication Required');
  await expect(get(true)).rejects.toThrow(/^The proxy 127\.0\.0\.1:\d+ did not connect .* HTTP 407/);
  vi.stubEnv('no_proxy', 'docs.test');
  vi.mocked(isPublicAddress).mockReturnValue(true);
  expect(await get(false)).toBe('the page');
  expect(tunnels).toHaveLength(1);
});

test.skipIf(process.platform === 'win32').each([
  ['PROXY', tunnelProxy],
  ['SOCKS5', socksProxy],
])("the system's %s is given the checked address, and the certificate must be the name's", async (keyword, start) => {
  const site = await secureSite('docs.test');
  const proxy = await start(site.port);
  setSystemProxy(async () => `${keyword} ${proxy.host}`);
  vi.mocked(isPublicAddress).mockReturnValue(true);
  const get = (host) => download(new URL(`https://${host}/`), false, new AbortController().signal);
  expect((await get('docs.test')).bytes.toString()).toBe('docs.test');
  expect(proxy.targets).toEqual(['127.0.0.1:443']);
  await expect(get('other.test')).rejects.toMatchObject({ code: 'ERR_TLS_CERT_ALTNAME_INVALID' });
});

test('a name that is redirected to is checked too, before the proxy hears of it', async () => {
  const site = await serve((response) => response.writeHead(302, { location: 'http://inner.test/' }).end());
  const proxy = await tunnelProxy(site.port);
  vi.stubEnv('http_proxy', proxy.host);
  const fetching = download(new URL('http://docs.test/'), ['docs.test'], new AbortController().signal);
  await expect(fetching).rejects.toThrow('inner.test is on this machine');
  expect(proxy.targets).toEqual(['docs.test:80']);
});

test('an abort hangs up on a proxy that has not answered', async () => {
  const proxy = await serve(() => {});
  vi.stubEnv('http_proxy', proxy.host);
  const stop = new AbortController();
  const fetching = download(new URL('http://docs.test/'), true, stop.signal);
  const [, socket] = await once(proxy.server, 'connect');
  stop.abort(new Error('stopped'));
  await Promise.all([expect(fetching).rejects.toThrow('stopped'), once(socket.resume(), 'end')]);
});

test.each([
  ['http', tunnelProxy],
  ['socks5', socksProxy],
])('a page that comes in many parts arrives whole through a proxy of the kind %s', async (scheme, start) => {
  const site = await serve((response) => response.end(Buffer.alloc(3_000_000, 'a')));
  vi.stubEnv('http_proxy', `${scheme}://${(await start(site.port)).host}`);
  const page = await download(new URL('http://docs.test/'), true, new AbortController().signal);
  expect(page.bytes).toHaveLength(3_000_000);
});
