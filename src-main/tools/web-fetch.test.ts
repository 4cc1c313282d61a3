import { once } from 'node:events';
import { brotliCompressSync, gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { settingsSchema } from '../../src-shared/settings/settings';
import { httpFetch } from '../common/http/fetch';
import { serve } from './testing/web-server';
import { workbench } from './testing/workbench';
import { webTools } from './web';

function browser(web: object = { allowPrivate: true }) {
  const bench = workbench(
    {},
    webTools(
      () => settingsSchema.parse({ web }),
      () => null,
      httpFetch,
    )(),
  );
  return { ...bench, get: (url: string) => bench.call('web_fetch', { url }) };
}

const PROSE = 'Bees keep the hive at a steady heat by shivering their flight muscles through the winter. '.repeat(6);
const ARTICLE = `<!doctype html><html><head><title>Winter bees</title><script>track()</script></head><body>
  <nav><a href="/">Home</a><a href="/shop">Shop now</a></nav>
  <article><h2>Heat</h2><p>${PROSE} See <a href="/cluster">the cluster</a>.</p><img src="/bee.png">
  <pre><code>warm(hive)</code></pre><p>${PROSE}</p></article></body></html>`;
const HTML = { 'content-type': 'text/html' };

test('gives the article of a page as Markdown, from where the redirects end, and loads nothing else', async () => {
  const site = await serve((response, { url }) =>
    url === '/old' ? response.writeHead(301, { location: '/bees' }).end() : response.writeHead(200, HTML).end(ARTICLE),
  );
  const { text, detail } = await browser().get(`${site.url}/old`);
  expect(text).toContain('# Winter bees\n\n## Heat');
  expect(text).toContain(`[the cluster](${site.url}/cluster)`);
  expect(text).toContain('```\nwarm(hive)\n```');
  expect(text).not.toMatch(/Shop now|track\(\)|<p>/);
  expect(detail).toEqual({ kind: 'fetch', url: `${site.url}/bees` });
  expect(site.requests.map(({ url }) => url.pathname)).toEqual(['/old', '/bees']);
});

test.each([
  ['a fragment', HTML, '<p>Hello <b>there</b></p>', 'Hello **there**'],
  ['a page with no body tag', HTML, '<!doctype html><html><title>T</title><p>Still here</p></html>', 'Still here'],
  ['an empty page', HTML, '<html><body><script>app()</script></body></html>', 'no readable text'],
  ['JSON', { 'content-type': 'application/json' }, '{"a":"<b>"}', '{"a":"<b>"}'],
  ['gzip', { 'content-encoding': 'gzip' }, gzipSync('packed'), 'packed'],
  ['brotli', { 'content-encoding': 'br' }, brotliCompressSync('packed'), 'packed'],
  [
    'a charset in the header',
    { 'content-type': 'text/plain; charset=iso-8859-1' },
    Buffer.from('café', 'latin1'),
    'café',
  ],
  ['a charset in the page', HTML, Buffer.from('<meta charset="windows-1252"><p>café</p>', 'latin1'), 'café'],
])('reads %s', async (_name, headers, body, expected) => {
  const site = await serve((response) => response.writeHead(200, headers).end(body));
  expect((await browser().get(site.url)).text).toContain(expected);
});

test('pages fetched at once each get their own text', async () => {
  const site = await serve((response, { url }) => response.writeHead(200, HTML).end(`<p>Page ${url?.slice(1)}</p>`));
  const { get } = browser();
  const pages = await Promise.all(['a', 'b', 'c'].map((name) => get(`${site.url}/${name}`)));
  expect(pages.map(({ text }) => text.split('\n').at(-1))).toEqual(['Page a', 'Page b', 'Page c']);
});

test('refuses loopback by address, however it is spelt, and by name as it connects', async () => {
  const site = await serve((response) => response.end('private'));
  for (const host of ['127.0.0.1', '2130706433', '[::ffff:127.0.0.1]', 'localhost']) {
    await expect(browser({}).get(`http://${host}:${site.port}`)).rejects.toThrow('web.allowPrivate');
  }
  expect(site.requests).toEqual([]);
});

test('an allowed host cannot redirect to one that is not', async () => {
  const inner = await serve((response) => response.end('private'));
  const outer = await serve((response) => response.writeHead(302, { location: inner.url }).end());
  await expect(browser({ allowPrivate: [outer.host] }).get(outer.url)).rejects.toThrow(
    `${inner.host} is on this machine`,
  );
  expect([outer.requests.length, inner.requests.length]).toEqual([1, 0]);
});

test.each([
  [404, {}, 'answered HTTP 404'],
  [403, {}, 'turns programs away'],
  [429, { 'retry-after': '3600' }, 'too many requests'],
  [200, { 'content-type': 'application/pdf' }, 'is application/pdf, not text'],
  [302, { location: '/' }, 'redirects more than 10 times'],
  [302, { location: 'data:text/plain,hello' }, 'is not a web address'],
  [200, { 'content-encoding': 'gzip' }, 'Cannot read from'],
])('names the fault for HTTP %i with %o', async (status, headers, message) => {
  const site = await serve((response) => response.writeHead(status, headers).end('body'));
  await expect(browser().get(site.url)).rejects.toThrow(message);
});

test.each([
  ['is busy', (response) => response.writeHead(503).end()],
  ['drops the connection', (response) => response.socket.destroy()],
])('tries again after a pause when a site %s', async (_name, fail) => {
  let upAt: number;
  const site = await serve((response) => {
    upAt ??= performance.now() + 500;
    return performance.now() < upAt ? fail(response) : response.end('Back.');
  });
  expect((await browser().get(site.url)).text).toContain('Back.');
  expect(site.requests).toHaveLength(2);
});

test('the size limit counts the unpacked bytes', async () => {
  const packed = gzipSync(Buffer.alloc(12 * 2 ** 20, 'a'));
  const site = await serve((response) => response.writeHead(200, { 'content-encoding': 'gzip' }).end(packed));
  const { text } = await browser().get(site.url);
  expect(text.length).toBeLessThan(5 * 2 ** 20 + 200);
  expect(text.slice(-40)).toContain('Only the first 5 MB');
});

test('a page that never ends times out', async () => {
  const site = await serve((response) => response.write('start'));
  await expect(browser({ allowPrivate: true, timeoutSeconds: 0.2 }).get(site.url)).rejects.toThrow(
    'took over 0.2 seconds',
  );
});

test('a page of no stated length is not taken for whole when its time is up', async () => {
  const site = await serve((response) => response.socket.write('HTTP/1.0 200 OK\r\n\r\nstart'));
  await expect(browser({ allowPrivate: true, timeoutSeconds: 0.2 }).get(site.url)).rejects.toThrow('took over');
});

test('follows a redirect that is written in UTF-8', async () => {
  const site = await serve((response, { url }) =>
    url === '/' ? response.socket.end('HTTP/1.1 302 Found\r\nlocation: /café\r\n\r\n') : response.end(url),
  );
  expect((await browser().get(site.url)).text).toContain('\n/caf%C3%A9');
});

test('stopping closes the connection', async () => {
  const site = await serve(() => undefined);
  const { get, stop } = browser();
  const outcome = get(site.url).catch((error) => error);
  const [, response] = await once(site.server, 'request');
  const closed = once(response, 'close');
  stop.abort(new Error('Stopped'));
  expect(await outcome).toEqual(new Error('Stopped'));
  await closed;
});
