import { hash } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import { type AddressInfo, connect, createServer as createTcpServer } from 'node:net';
import { muster } from '../helpers/command-line.ts';
import { expect, test } from '../helpers/fixtures.ts';
import { listen, relayTo } from '../helpers/network.ts';

const script = () => 'From afar.';
const CHALLENGE = 'Digest realm="test", nonce="abc", qop="auth"';

function modelAt(baseUrl: string) {
  return { script, settings: { providers: { far: { kind: 'openai-compatible', baseUrl } }, model: 'far/scripted' } };
}

function through(proxy: string) {
  return { http_proxy: proxy, https_proxy: proxy, no_proxy: 'elsewhere.invalid' };
}

function isSignedIn({ method, headers }: IncomingMessage): boolean {
  const fields = (headers['proxy-authorization'] ?? '').matchAll(/(\w+)="?([^",]*)/g);
  const { uri, nc, cnonce, response } = Object.fromEntries([...fields].map(([, name, value]) => [name, value]));
  const md5 = (...parts: unknown[]) => hash('md5', parts.join(':'));
  return response === md5(md5('someone', 'test', 'p@ss'), 'abc', nc, cnonce, 'auth', md5(method, uri));
}

/** A proxy that takes only a Digest sign-in. It relays plain HTTP to `origin`, and refuses every tunnel. */
async function digestProxy(origin: string) {
  const schemes = new Set<string | undefined>();
  const tunnels: string[] = [];
  const server = createServer((request, response) => {
    schemes.add(request.headers['proxy-authorization']?.split(' ')[0]);
    if (isSignedIn(request)) relayTo(origin)(request, response);
    else response.writeHead(407, { 'proxy-authenticate': CHALLENGE }).end();
  }).on('connect', (request, client) => {
    if (isSignedIn(request)) tunnels.push(request.url ?? '');
    const answer = isSignedIn(request) ? '403 No' : `407 No\r\nproxy-authenticate: ${CHALLENGE}`;
    client.on('error', () => {}).end(`HTTP/1.1 ${answer}\r\nconnection: close\r\n\r\n`);
  });
  return { ...(await listen(server)), schemes, tunnels };
}

test('a model is reached through a Digest proxy, which never sees the password itself', async ({ prepare }) => {
  const { home, project, server } = await prepare(modelAt('http://models.invalid/v1'));
  using proxy = await digestProxy(server.origin);
  const env = through(`http://someone:p%40ss@${proxy.host}`);
  const { code, out, err } = await muster({ home, project, env }, 'run', 'Hi');
  expect({ code, out }, err).toEqual({ code: 0, out: 'From afar.\n' });
  expect(proxy.schemes).toEqual(new Set([undefined, 'Digest']));
});

test('a tunnel is signed in to by Digest, and its refusal is blamed on the proxy', async ({ prepare }) => {
  const { home, project, server } = await prepare(modelAt('https://models.invalid/v1'));
  using proxy = await digestProxy(server.origin);
  const env = through(`http://someone:p%40ss@${proxy.host}`);
  const { err } = await muster({ home, project, env }, 'run', 'Hi');
  expect(proxy.tunnels).toContain('models.invalid:443');
  expect(err).toContain('The proxy did not pass on the request to far (net::ERR_TUNNEL_CONNECTION_FAILED)');
});

test('a wrong password for a tunnel is named by its status', async ({ prepare }) => {
  const { home, project, server } = await prepare(modelAt('https://models.invalid/v1'));
  using proxy = await digestProxy(server.origin);
  const env = through(`http://someone:wrong@${proxy.host}`);
  const { err } = await muster({ home, project, env }, 'run', 'Hi');
  expect(err).toContain('The proxy did not pass on the request to far (HTTP 407)');
});

test('an NTLM proxy gets its whole exchange on one connection', async ({ prepare }) => {
  const { home, project, server } = await prepare(modelAt('http://models.invalid/v1'));
  // This is the shortest challenge that a client accepts: the signature, type 2, no name, the flags and a nonce.
  const challenge = Buffer.from(
    '4e544c4d53535000 02000000 0000000030000000 05820800'.replaceAll(' ', '').padEnd(96, '0'),
    'hex',
  );
  const [challenged, signedIn] = [new Set(), new Set()];
  using proxy = await listen(
    createServer((request, response) => {
      const message = Buffer.from(request.headers['proxy-authorization']?.split(' ')[1] ?? '', 'base64');
      const [type, { socket }] = [message[8], request];
      if (type === 1) challenged.add(socket);
      if (type === 3 && challenged.has(socket) && message.includes('someone', 0, 'utf16le')) signedIn.add(socket);
      if (signedIn.has(socket)) return relayTo(server.origin)(request, response);
      response
        .writeHead(407, { 'proxy-authenticate': type === 1 ? `NTLM ${challenge.toString('base64')}` : 'NTLM' })
        .end();
    }),
  );
  const env = through(`http://CORP%5Csomeone:p%40ss@${proxy.host}`);
  const { code, out, err } = await muster({ home, project, env }, 'run', 'Hi');
  expect({ code, out }, err).toEqual({ code: 0, out: 'From afar.\n' });
});

test('a model is reached through a SOCKS4 proxy', async ({ prepare }) => {
  const versions = new Set<number>();
  let modelPort = 0;
  await using proxy = createTcpServer((client) => {
    client.once('data', (request: Buffer) => {
      versions.add(request[0]);
      if (request[0] !== 4) return client.destroy();
      const upstream = connect(modelPort, '127.0.0.1').on('error', () => client.destroy());
      client.on('error', () => {}).on('close', () => upstream.destroy());
      client.write(Buffer.from([0, 90, 0, 0, 0, 0, 0, 0]));
      client.pipe(upstream).pipe(client);
    });
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  const { port } = proxy.address() as AddressInfo;
  // SOCKS4 takes no names. This address stays on this machine, but is not loopback, which would bypass the proxy.
  const { home, project, server } = await prepare(modelAt(`http://0.0.0.0:${port}/v1`));
  modelPort = Number(new URL(server.origin).port);

  const { code, out, err } = await muster({ home, project, env: through(`socks4://127.0.0.1:${port}`) }, 'run', 'Hi');
  expect({ code, out }, err).toEqual({ code: 0, out: 'From afar.\n' });
  expect(versions).toEqual(new Set([4]));
});
