import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { runProgram } from '../../terminals/program';
import { MARK_VARIABLE, newMark, sweep, sweepOnDeath } from '../../terminals/shells/process-marks';
import type { CommandLaunch } from './config/launch';

/** How long a server gets to end by itself once its input is closed. */
const GRACE_MS = 1000;
const KEPT_STDERR = 16_000;
const MAX_MESSAGE_BYTES = 32 * 2 ** 20;

/** A server's process and every process that it starts. They all end with the server or with the app. */
export class ServerProcess implements AsyncDisposable {
  readonly transport: StdioClientTransport;
  stderr = '';
  readonly #mark = newMark();
  readonly #watched = process.platform === 'win32' ? null : sweepOnDeath();

  constructor({ command, args, cwd, env }: CommandLaunch) {
    this.transport = new StdioClientTransport({
      command,
      args,
      cwd,
      env: { ...env, [MARK_VARIABLE]: this.#mark },
      stderr: 'pipe',
      maxBufferSize: MAX_MESSAGE_BYTES,
    });
    this.transport.stderr?.on('data', (chunk: Buffer) => {
      this.stderr = (this.stderr + chunk.toString()).slice(-KEPT_STDERR);
    });
  }

  async [Symbol.asyncDispose](): Promise<void> {
    using _watched = this.#watched;
    const { pid } = this.transport;
    // On Windows a process tree can be found only while its root is alive.
    if (process.platform === 'win32' && pid) {
      const file = join(process.env.SystemRoot ?? 'C:\\Windows', 'System32', 'taskkill.exe');
      await runProgram({ file, args: ['/pid', String(pid), '/t', '/f'] });
    }
    await Promise.race([this.transport.close(), sleep(GRACE_MS, undefined, { ref: false })]);
    if (process.platform !== 'win32') await sweep(this.#mark);
  }
}
