import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { httpFetch } from './http-fetch';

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
  expect([await (await post()).text(), await (await post()).text()]).toEqual(['whole', 'whole']);
  expect(sockets).toHaveLength(2);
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
