import { once } from 'node:events';
import { createServer, request as forward, type RequestListener, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';

/** Starts a server on loopback. Disposing of the result closes the server. */
export async function listen(server: Server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { host, [Symbol.dispose]: () => server.close().closeAllConnections() };
}

/** Passes every request to one origin, whatever host the request names. */
export function relayTo(origin: string): RequestListener {
  return (request, response) => {
    const { method, headers, url = '' } = request;
    const onward = forward(origin + new URL(url, origin).pathname, { method, headers }, (answer) => {
      answer.pipe(response.writeHead(answer.statusCode ?? 502, answer.headers));
    });
    response.on('close', () => onward.destroy());
    request.pipe(onward.on('error', () => response.destroy()));
  };
}

export const PROXY_LOGIN = 'someone:p%40ss';

/** Starts a proxy that needs a password. Hosts under `.invalid` exist nowhere, so only the proxy can reach them. */
export async function startProxy(hosts: Record<string, RequestListener>) {
  const seen: string[] = [];
  const proxy = await listen(
    createServer((request, response) => {
      if (request.headers['proxy-authorization'] !== `Basic ${btoa(decodeURIComponent(PROXY_LOGIN))}`) {
        response.writeHead(407, { 'proxy-authenticate': 'Basic realm="test"' }).end();
        return;
      }
      const { host } = new URL(request.url ?? '');
      seen.push(host);
      if (hosts[host]) hosts[host](request, response);
      else response.writeHead(502).end();
    }),
  );
  const address = `http://${PROXY_LOGIN}@${proxy.host}`;
  return { ...proxy, seen, env: { http_proxy: address, https_proxy: address, no_proxy: 'elsewhere.invalid' } };
}
