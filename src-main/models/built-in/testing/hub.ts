import { createHash } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';

export interface HubScript {
  /** In place of the file's true checksum and size. */
  lfs?: { oid?: string; size?: number };
  /** For each request in turn: the bytes to send before the connection is dropped, or is held open until `drop`. */
  breaks?: { after: number; end: 'drop' | 'hold' }[];
  /** The statuses with which the first requests for the file are refused. */
  refusals?: number[];
  ignoresRange?: boolean;
}

/** A model hub with one file in every repository, which it serves from another address, as the real one does. */
export function scriptedHub(file: Buffer, script: HubScript = {}) {
  const starts: number[] = [];
  const refusals = [...(script.refusals ?? [])];
  let held: ServerResponse | undefined;
  const lfs = { oid: createHash('sha256').update(file).digest('hex'), size: file.length, ...script.lfs };
  const other = { oid: '0'.repeat(64), size: 1 };

  function handle({ url = '', headers }: IncomingMessage, response: ServerResponse): unknown {
    if (url.endsWith('/tree/main')) {
      const decoys = ['mmproj-Q4_K_M.gguf', 'Tiny-Q8_0.gguf'].map((path) => ({ path, lfs: other }));
      return response.end(JSON.stringify([{ path: 'README.md' }, ...decoys, { path: 'Tiny-Q4_K_M.gguf', lfs }]));
    }
    if (url.endsWith('/resolve/main/Tiny-Q4_K_M.gguf')) return response.writeHead(302, { location: '/blob' }).end();
    if (!url.endsWith('/blob')) return response.writeHead(404).end();

    const refusal = refusals.shift();
    if (refusal) return response.writeHead(refusal).end();

    const start = script.ignoresRange ? 0 : Number(/\d+/.exec(headers.range ?? '0')?.[0]);
    const stop = script.breaks?.[starts.length];
    starts.push(start);
    response.writeHead(script.ignoresRange ? 200 : 206, { 'content-length': file.length - start });
    if (!stop) return response.end(file.subarray(start));
    held = response;
    return response.write(
      file.subarray(start, start + stop.after),
      () => stop.end === 'drop' && response.socket?.end(),
    );
  }
  return { handle, starts, drop: () => held?.socket?.end() };
}
