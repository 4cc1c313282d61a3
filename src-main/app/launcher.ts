import { Socket } from 'node:net';
import { createInterface } from 'node:readline';
import { PassThrough, type Readable } from 'node:stream';
import { z } from 'zod';
import type { PipedInput } from '../cli/piped-input';
import { setSuspended } from '../common/suspension';

/** Takes a variable out of the environment, so that no child process inherits a prompt. */
function take(name: string): string | undefined {
  const value = process.env[name];
  delete process.env[name];
  return value;
}

/** The launcher splits the arguments over `MUSTER_CLI`, `MUSTER_CLI_1` and so on, as a variable's size is limited. */
export function takeArguments(): string[] {
  const parts: string[] = [];
  for (let part = take('MUSTER_CLI'); part !== undefined; part = take(`MUSTER_CLI_${parts.length}`)) parts.push(part);
  return z.array(z.string()).parse(JSON.parse(parts.join('')));
}

/** Follows what the launcher writes to this process. Returns its standard input, if piped: as a prompt, or a stream. */
export function listenToLauncher(stop: AbortController): { input?: PipedInput; requests?: Readable } {
  const requests = new PassThrough();
  const began = Promise.withResolvers<void>();
  const ended = Promise.withResolvers<Buffer>();
  // The launcher closes our input on SIGINT or SIGTERM, and the system does if the launcher is killed.
  // It is read as a socket, because on Windows Electron's `process.stdin` has always ended.
  createInterface({ input: new Socket({ fd: 0, writable: false }) })
    .on('line', (line) => {
      const [word, data = ''] = line.split(' ');
      if (word === 'input-began') began.resolve();
      else if (word === 'input') ended.resolve(Buffer.from(data, 'base64'));
      else if (word === 'stream') requests.write(Buffer.from(data, 'base64'));
      else setSuspended(word === 'suspend' && !stop.signal.aborted);
    })
    .on('close', () => stop.abort())
    .on('error', () => stop.abort());
  const kind = take('MUSTER_CLI_INPUT');
  if (kind === 'stream') return { requests };
  return kind === 'pipe' || kind === 'socket' ? { input: { kind, began: began.promise, ended: ended.promise } } : {};
}
