import { win32 } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { ProblemError } from '../../../src-shared/problem';
import { type Platform, THIS_PLATFORM } from '../../common/platform';
import { type Environment, withoutTwins } from '../../terminals/environment';
import { findCommand, searchPath } from '../../terminals/paths';
import { type Ending, endingOf } from '../../terminals/shells/ending';
import { MARK_VARIABLE, newMark } from '../../terminals/shells/process-marks';
import type { CommandLaunch } from './config/launch';

/** How long a server gets to end by itself once its input is closed. */
const GRACE_MS = 1000;
const KEPT_STDERR = 16_000;
const MAX_MESSAGE_BYTES = 32 * 2 ** 20;

/** A server's process and every process that it starts. They all end with the server or with the app. */
export class ServerProcess implements AsyncDisposable {
  readonly transport: StdioClientTransport;
  stderr = '';
  readonly #ending: Ending;
  readonly #isOnWindows: boolean;

  constructor({ command, args, cwd, env }: CommandLaunch, platform: Platform = THIS_PLATFORM) {
    const mark = newMark();
    const variables = withoutTwins({ ...env, [MARK_VARIABLE]: mark }, platform);
    this.#isOnWindows = platform === 'win32';
    this.transport = new StdioClientTransport({
      command: this.#isOnWindows ? onPath(command, variables) : command,
      args,
      cwd,
      env: variables,
      stderr: 'pipe',
      maxBufferSize: MAX_MESSAGE_BYTES,
    });
    this.transport.stderr?.on('data', (chunk: Buffer) => {
      this.stderr = (this.stderr + chunk.toString()).slice(-KEPT_STDERR);
    });
    this.#ending = endingOf(platform, mark);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    // On Windows a process tree can be found only while its root is alive, so a server cannot be left to end itself.
    if (this.#isOnWindows) await this.#ending.kill(this.transport.pid);
    await Promise.race([this.transport.close(), sleep(GRACE_MS, undefined, { ref: false })]);
    if (!this.#isOnWindows) await this.#ending.kill(null);
  }
}

/** On Windows the library would look for a bare name in the server's folder first, which may be a cloned project. */
function onPath(command: string, env: Environment): string {
  if (win32.basename(command) !== command) return command;
  const path = Object.entries(env).find(([name]) => name.toUpperCase() === 'PATH')?.[1];
  const found = findCommand(command, searchPath(path), 'win32');
  if (found) return found;
  throw new ProblemError(`The program ${command} was not found. Install it, or give its full path.`);
}
