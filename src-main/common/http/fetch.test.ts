import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import { createRequire } from 'node:module';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { setImmediate } from 'node:timers/promises';
import { brotliCompressSync, gzipSync } from 'node:zlib';
import { Agent } from 'undici';
import { expect, onTestFinished, test } from 'vitest';
import { httpFetch } from './fetch';
import { resendingIfStale } from './progress';

/** undici yields to the event loop once before it uses a connection again. */
const connectionFreed = () => setImmediate();

async function serve(answer: RequestListener) {
  const server = createServer(answer).listen(0, '127.0.0.1');
  const sockets = [];
  server.on('connection', (socket) => sockets.push(socket));
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const post = (init: RequestInit = {}, path = '/') =>
    httpFetch(url + path, { method: 'POST', redirect: 'manual', body: 'é?', ...init });
  return { server, sockets, url, post };
}

test('it sends the text and the headers whole, and keeps the connection for the next request', async () => {
  const { post, sockets } = await serve((request, response) => {
    const { 'x-key': key, 'content-length': length } = request.headers;
    void text(request).then((body) =>
      response.writeHead(429, { 'retry-after': '3' }).end(`${String(key)} ${length} ${body}`),
    );
  });
  for (const headers of [{ 'X-Key': 'k' }, new Headers({ 'x-key': 'k' })]) {
    const response = await post({ headers });
    expect([response.status, response.headers.get('retry-after'), await response.text()]).toEqual([429, '3', 'k 3 é?']);
    await connectionFreed();
  }
  expect(sockets).toHaveLength(1);
});

test('a request on a kept connection that the server has closed goes again on a new one', async () => {
  const used = new Set();
  const { post, sockets } = await serve(({ socket }, response) => {
    if (used.has(socket)) return socket.destroy();
    used.add(socket);
    response.end('whole');
  });
  let tries = 0;
  const send = () => (tries++, post());
  const ask = async () => (await resendingIfStale(send)).text().finally(connectionFreed);
  expect([await ask(), await ask()]).toEqual(['whole', 'whole']);
  expect([tries, sockets.length]).toEqual([3, 2]);
  // A request that may not be safe to repeat is not sent again.
  await expect(post()).rejects.toMatchObject({ code: 'ECONNRESET' });
});

test('a request that loses a new connection is not sent again', async () => {
  const { post, sockets } = await serve(({ socket }) => socket.destroy());
  await expect(resendingIfStale(() => post())).rejects.toMatchObject({ code: 'ECONNRESET' });
  expect(sockets).toHaveLength(1);
});

test('it follows a redirect only when it is asked to', async () => {
  const { post } = await serve(({ url }, response) =>
    url === '/' ? response.writeHead(307, { location: '/there' }).end() : response.end('there'),
  );
  expect((await post()).status).toBe(307);
  expect(await (await post({ redirect: 'follow' })).text()).toBe('there');
});

test('an answer that can have no body has none, and one with an impossible status is an error, as is an upgrade', async () => {
  const { post } = await serve(({ url }, response) =>
    response.writeHead(Number(url?.slice(1)), url === '/101' ? { connection: 'upgrade', upgrade: 'x' } : {}).end(),
  );
  expect((await post({}, '/204')).body).toBeNull();
  await expect(post({}, '/999')).rejects.toThrow('status');
  await expect(post({}, '/101')).rejects.toThrow('closed');
});

test('an abort hangs up, before the answer and in the middle of it', async () => {
  const { post, server, sockets } = await serve(({ url }, response) => url === '/begun' && response.write('half'));
  await expect(post({ signal: AbortSignal.abort(new Error('early')) })).rejects.toThrow('early');

  const waiting = new AbortController();
  const unanswered = post({ signal: waiting.signal });
  const [, first] = await once(server, 'request');
  waiting.abort(new Error('stopped'));
  await Promise.all([expect(unanswered).rejects.toThrow('stopped'), once(first, 'close')]);

  const reading = new AbortController();
  const [[, second], response] = await Promise.all([
    once(server, 'request'),
    post({ signal: reading.signal }, '/begun'),
  ]);
  reading.abort(new Error('stopped'));
  await Promise.all([expect(response.text()).rejects.toThrow(), once(second, 'close')]);
  expect(sockets).toHaveLength(2);
});

test('a body that breaks off is an error, and so is a server that is gone', async () => {
  const { post, server } = await serve((_request, response) => response.write('half'));
  const response = await post();
  server.close().closeAllConnections();
  await expect(response.text()).rejects.toThrow('the connection was closed');
  await expect(post()).rejects.toMatchObject({ code: 'ECONNREFUSED' });
});

test('a redirect to another server carries no credentials, and turns a POST into a GET unless it says otherwise', async () => {
  const there = await serve((request, response) => {
    const { authorization, range } = request.headers;
    void text(request).then((body) => response.end(`${request.method} ${body} ${authorization} ${range}`));
  });
  const { post } = await serve(({ url }, response) =>
    response.writeHead(Number(url?.slice(1)), { location: there.url }).end(),
  );
  const init = { redirect: 'follow', headers: { authorization: 'Bearer k', range: 'bytes=1-' } } as const;
  const response = await post(init, '/302');
  expect([response.url, await response.text()]).toEqual([`${there.url}/`, 'GET  undefined bytes=1-']);
  expect(await (await post(init, '/308')).text()).toBe('POST é? undefined bytes=1-');
  await expect(post({ redirect: 'error' }, '/302')).rejects.toThrow('redirect');
});

test('redirects without end are an error', async () => {
  const { url } = await serve((_request, response) => response.writeHead(302, { location: '/' }).end());
  await expect(httpFetch(url)).rejects.toThrow('redirects more than 20 times');
});

test('it takes a form, a Request, and a login in the address', async () => {
  const { url } = await serve((request, response) => {
    const { authorization, 'content-type': type } = request.headers;
    void text(request).then((body) => response.end(`${authorization} ${type} ${body}`));
  });
  const form = { method: 'POST', body: new URLSearchParams({ a: 'b c' }) };
  const sent = 'application/x-www-form-urlencoded;charset=UTF-8 a=b+c';
  expect(await (await httpFetch(new Request(url, form))).text()).toBe(`undefined ${sent}`);
  expect(await (await httpFetch(url.replace('//', '//me:p%40ss@'), form)).text()).toBe(
    `Basic ${btoa('me:p@ss')} ${sent}`,
  );
});

test.each([
  ['gzip', gzipSync],
  ['br', brotliCompressSync],
])('it asks for %s and unpacks it, but not for a range', async (encoding, pack) => {
  const { url } = await serve(({ headers }, response) =>
    headers['accept-encoding']?.includes(encoding)
      ? response.writeHead(200, { 'content-encoding': encoding }).end(pack('packed'))
      : response.end('plain'),
  );
  expect(await (await httpFetch(url)).text()).toBe('packed');
  expect(await (await httpFetch(url, { headers: { range: 'bytes=0-' } })).text()).toBe('plain');
});

test('a large body arrives whole from a server that closes before it has been read', async () => {
  const { url, server } = await serve((_request, response) =>
    response.writeHead(200, { connection: 'close' }).end(Buffer.alloc(200_000)),
  );
  const closed = once(server, 'connection').then(([socket]) => once(socket, 'close'));
  const response = await httpFetch(url);
  await closed;
  expect((await response.arrayBuffer()).byteLength).toBe(200_000);
});

test("it outwaits undici's own limits on silence, before the answer and in the middle of it", async () => {
  const { tick } = createRequire(import.meta.url)('undici/lib/util/timers.js');
  const passAnHour = () => [tick(1000), tick(3_600_000)];
  const { url, server } = await serve(() => {});
  const control = new Agent().request({ origin: url, path: '/', method: 'GET' });
  await once(server, 'request');
  const asked = httpFetch(url);
  const [, response] = await once(server, 'request');
  passAnHour();
  await expect(control).rejects.toMatchObject({ code: 'UND_ERR_HEADERS_TIMEOUT' });
  response.write('late');
  const answer = await asked;
  passAnHour();
  response.end(' and whole');
  expect(await answer.text()).toBe('late and whole');
});
