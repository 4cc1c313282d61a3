import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createServer as createHttpServer } from 'node:http';
import { createServer as createHttpsServer } from 'node:https';
import { type AddressInfo, connect, createServer, type Server, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Duplex } from 'node:stream';
import { getCACertificates, setDefaultCACertificates } from 'node:tls';
import { onTestFinished, vi } from 'vitest';

// Whatever these proxies are asked for, they connect only to one port on loopback.

export function clearProxyVariables(): void {
  for (const name of ['http_proxy', 'https_proxy', 'all_proxy', 'no_proxy'])
    for (const spelling of [name, name.toUpperCase()]) vi.stubEnv(spelling, undefined);
}

export async function listen(server: Server) {
  const sockets: Socket[] = [];
  server.on('connection', (socket) => sockets.push(socket.on('error', () => {})));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => {
    server.close();
    for (const socket of sockets) socket.destroy();
  };
  onTestFinished(close);
  const { port } = server.address() as AddressInfo;
  return { port, host: `127.0.0.1:${port}`, close };
}

function relay(client: Duplex, port: number): void {
  const upstream = connect(port, '127.0.0.1').on('error', () => client.destroy());
  client.on('close', () => upstream.destroy());
  client.pipe(upstream).pipe(client);
}

/** An HTTP proxy that opens tunnels. With a `login`, it asks for that. */
export async function tunnelProxy(port: number, login?: string, server: Server = createHttpServer()) {
  const targets: string[] = [];
  server.on('connect', ({ url = '', headers }, client) => {
    if (login && headers['proxy-authorization'] !== `Basic ${btoa(login)}`)
      return client.end('HTTP/1.1 407 No\r\n\r\n');
    targets.push(url);
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    relay(client, port);
  });
  return { ...(await listen(server)), targets };
}

export async function socksProxy(port: number) {
  const targets: string[] = [];
  const server = createServer((client) => {
    client.once('data', () => {
      client.write(Buffer.from([5, 0]));
      client.once('data', (request: Buffer) => {
        const host = request[3] === 1 ? request.subarray(4, 8).join('.') : request.subarray(5, -2).toString();
        targets.push(`${host}:${request.readUInt16BE(request.length - 2)}`);
        client.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
        relay(client, port);
      });
    });
  });
  return { ...(await listen(server)), targets };
}

/** A key and a certificate for `name`, which this process trusts until the test ends, unless it is told not to. */
export function certificateFor(name: string, { trusted = true } = {}) {
  const dir = mkdtempSync(join(tmpdir(), 'muster-tls-'));
  const [keyFile, certFile] = [join(dir, 'key.pem'), join(dir, 'cert.pem')];
  const request = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=Test -addext'.split(' ');
  execFileSync('openssl', [...request, `subjectAltName=DNS:${name}`, '-keyout', keyFile, '-out', certFile], {
    stdio: 'pipe',
  });
  const [key, cert] = [readFileSync(keyFile, 'utf8'), readFileSync(certFile, 'utf8')];
  rmSync(dir, { recursive: true });
  const before = getCACertificates('default');
  if (trusted) setDefaultCACertificates([...before, cert]);
  onTestFinished(() => setDefaultCACertificates(before));
  return { key, cert };
}

/** An HTTPS server that answers with the host that it was asked for. */
export function secureSite(name: string, options?: { trusted: boolean }) {
  return listen(
    createHttpsServer(certificateFor(name, options), ({ headers }, response) => response.end(headers.host)),
  );
}
