import { randomInt } from 'node:crypto';
import { createServer } from 'node:net';

/** These ports lie below the ranges from which systems pick the ports of outgoing connections. */
const RANGE = { from: 20_000, to: 30_000 };
const TRIES = 20;

const reserved = new Set<number>();

/** Reserves a port that is free now and that no other run of this process has. Returns null if none was found. */
export async function reservePort(): Promise<({ port: number } & Disposable) | null> {
  for (let tries = 0; tries < TRIES; tries++) {
    const port = randomInt(RANGE.from, RANGE.to);
    if (reserved.has(port)) continue;
    reserved.add(port);
    if (await isFree(port)) return { port, [Symbol.dispose]: () => void reserved.delete(port) };
    reserved.delete(port);
  }
  return null;
}

function isFree(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const server = createServer().on('error', () => resolve(false));
    server.listen(port, '127.0.0.1', () => server.close(() => resolve(true)));
  });
}
