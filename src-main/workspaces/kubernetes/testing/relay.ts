import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';

/** Listens on a free port of 127.0.0.1, and passes each connection on to the socket at `path`. */
export async function startRelay(path: string) {
  const open = new Set<Socket>();
  let refusals = 0;
  let sent = 0;
  const server = createServer({ noDelay: true }, (near) => {
    near.on('error', () => {});
    if (refusals > 0) return void near.resetAndDestroy();
    const far = connect(path).on('error', () => near.destroy());
    open.add(near);
    near.on('close', () => (open.delete(near), far.destroy()));
    near.on('data', (chunk) => (sent += chunk.length));
    near.pipe(far).pipe(near);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const cut = () => open.forEach((socket) => socket.destroy());
  return {
    port: (server.address() as AddressInfo).port,
    sent: () => sent,
    cut,
    refuse(): Disposable {
      refusals++;
      cut();
      return { [Symbol.dispose]: () => void (refusals -= 1) };
    },
    [Symbol.dispose]: () => (server.close(), cut()),
  };
}
