// Test helpers belong to no tsconfig, so the linter learns of these types here.
/// <reference lib="esnext" />
/// <reference types="node" />
import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';

export const LOOPBACK = '127.0.0.1';

/** A network between a client and a server on loopback, which a test can measure and break. */
export interface Relay {
  readonly port: number;
  /** The time that bytes take in each direction. */
  delayMs: number;
  /** The bytes that clients have sent. */
  sent: number;
  /** The bytes that clients have received. */
  received: number;
  /** The connections that were ever accepted. */
  connections: number;
  /** Drops the open connections. */
  cut(): void;
  /** Holds back all bytes, and the news that a side has closed, as a sleeping laptop does. */
  freeze(): void;
  thaw(): void;
  /** Stops or resumes listening. Open connections stay. */
  refuse(refusing: boolean): Promise<void>;
}

export async function startRelay(target: number): Promise<Relay> {
  const sockets = new Set<Socket>();
  let frozen: Promise<void> | null = null;
  let thaw = (): void => {};

  // No back pressure is needed, since SSH's own window limits the bytes that are under way.
  function forward(from: Socket, to: Socket, counter: 'sent' | 'received'): void {
    let queue = Promise.resolve();
    const pass = async (before: Promise<void>, chunk: Buffer | null): Promise<void> => {
      if (relay.delayMs > 0) await delay(relay.delayMs);
      await before;
      await frozen;
      if (!to.writable) return;
      relay[counter] += chunk?.length ?? 0;
      if (chunk) to.write(chunk);
      else to.end();
    };
    sockets.add(from);
    from.on('data', (chunk: Buffer) => (queue = pass(queue, chunk)));
    // An error is followed by a close, which the other side is told of.
    from.on('error', () => {});
    from.on('close', () => {
      sockets.delete(from);
      queue = pass(queue, null);
    });
  }

  const server = createServer({ noDelay: true }, (client) => {
    relay.connections++;
    const upstream = connect({ host: LOOPBACK, port: target, noDelay: true });
    forward(client, upstream, 'sent');
    forward(upstream, client, 'received');
  });
  await once(server.listen(0, LOOPBACK), 'listening');

  const relay: Relay = {
    port: (server.address() as AddressInfo).port,
    delayMs: 0,
    sent: 0,
    received: 0,
    connections: 0,
    cut() {
      for (const socket of sockets) socket.destroy();
    },
    freeze() {
      frozen ??= new Promise((resolve) => (thaw = resolve));
    },
    thaw() {
      thaw();
      frozen = null;
    },
    async refuse(refusing) {
      if (refusing) server.close();
      else if (!server.listening) await once(server.listen(relay.port, LOOPBACK), 'listening');
    },
  };
  return relay;
}
