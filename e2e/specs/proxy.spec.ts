import { once } from 'node:events';
import { createServer, request as forward, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, test } from '@playwright/test';
import { App } from '../helpers/app.ts';
import { muster } from '../helpers/command-line.ts';
import { startModelServer } from '../model-server/server.ts';

async function portOf(server: Server): Promise<number> {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return (server.address() as AddressInfo).port;
}

test("a model is reached by the system's PAC script, past a proxy that is down", async () => {
  test.skip(
    process.platform !== 'linux',
    "Only on Linux can a test set the system's proxy without changing the machine.",
  );
  const models = await startModelServer(() => 'From afar.');
  const hosts = new Set<string>();
  await using proxy = createServer((request, response) => {
    const { host, pathname, search } = new URL(request.url ?? '');
    hosts.add(host);
    const { method, headers } = request;
    const onward = forward(models.origin + pathname + search, { method, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode ?? 502, answer.headers)),
    );
    request.pipe(onward.on('error', () => response.destroy()));
  });
  const down = createServer();
  const routes = `PROXY 127.0.0.1:${await portOf(down)}; PROXY 127.0.0.1:${await portOf(proxy)}`;
  await using pac = createServer((_request, response) =>
    response.end(`function FindProxyForURL() { return '${routes}'; }`),
  );
  const script = `http://127.0.0.1:${await portOf(pac)}/proxy.pac`;
  down.close();

  // A host under `.invalid` exists nowhere, so only the proxy can reach it.
  const providers = { far: { kind: 'openai-compatible', baseUrl: 'http://models.invalid/v1' } };
  const app = new App(models, { settings: { providers, model: 'far/scripted' } });
  await using _disposal = { [Symbol.asyncDispose]: () => app.dispose() };
  // With no desktop's settings to read, Chromium takes the system's PAC script from `auto_proxy`.
  const others = Object.keys(process.env).filter((name) => /_proxy$|DESKTOP|KDE_/i.test(name));
  const env = { ...Object.fromEntries(others.map((name) => [name, undefined])), auto_proxy: script };

  const { code, out, err } = await muster({ home: app.home, project: app.project, env }, 'run', 'Hi');
  expect({ code, out }, err).toEqual({ code: 0, out: 'From afar.\n' });
  expect(hosts).toContain('models.invalid');
});
