import { createServer } from 'node:http';
import { setImmediate } from 'node:timers/promises';
import { afterEach, expect, test, vi } from 'vitest';
import { setProxySender } from '../../common/http/fetch';
import { ProxyError } from '../../common/http/proxy';
import { clearProxyVariables, listen } from '../../common/http/testing/proxies';
import { modelsWith, requestWith } from '../testing/harness';

afterEach(() => void vi.unstubAllEnvs());

const CHUNK = { choices: [{ delta: { content: 'Hi' }, finish_reason: 'stop' }] };

function stepAt(baseUrl: string) {
  const models = modelsWith({ providers: { local: { kind: 'openai-compatible', baseUrl } } });
  return async () => {
    const retries: string[] = [];
    const result = await models.step(requestWith({ onRetry: ({ reason }) => retries.push(reason) }));
    return { ...result, retries };
  };
}

test('a kept connection that the server has closed costs a step no retry', async () => {
  const used = new Set();
  let dropped = 0;
  const { host } = await listen(
    createServer(({ socket, method }, response) => {
      if (method !== 'POST') return response.writeHead(404, { connection: 'close' }).end();
      if (used.has(socket)) return (dropped++, socket.destroy());
      used.add(socket);
      response.setHeader('content-type', 'text/event-stream').end(`data: ${JSON.stringify(CHUNK)}\n\ndata: [DONE]\n\n`);
    }),
  );
  const step = stepAt(`http://${host}/v1`);
  await step();
  await setImmediate();
  expect(await step()).toMatchObject({ problem: null, retries: [], reply: { text: 'Hi' } });
  expect(dropped).toBe(1);
});

function stepBehind(proxy: Parameters<typeof setProxySender>[0]) {
  clearProxyVariables();
  vi.stubEnv('https_proxy', 'proxy.test:1');
  setProxySender(proxy);
  return stepAt('https://models.test/v1')();
}

test('a proxy that wants a password is named at once', async () => {
  const { problem, retries } = await stepBehind(async () => new Response(null, { status: 407 }));
  expect(problem.message).toMatch(/^The proxy did not pass on the request to local \(HTTP 407\)/);
  expect(retries).toEqual([]);
});

test('a proxy that is down is tried again before it is named', async () => {
  const { problem, retries } = await stepBehind(({ url }, proxy) =>
    Promise.reject(new ProxyError(proxy, url, 'it is down', null)),
  );
  expect(problem.message).toMatch(/^The proxy did not pass on .*it is down/);
  expect(retries).toHaveLength(2);
});
