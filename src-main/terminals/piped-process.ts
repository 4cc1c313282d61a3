import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { PassThrough } from 'node:stream';
import { text } from 'node:stream/consumers';
import { messageOf, ProblemError } from '../../src-shared/problem';
import { oneLine } from '../../src-shared/text';
import { THIS_PLATFORM } from '../common/platform';
import { awakeTimeout } from '../common/suspension';
import { KILL_DEADLINE_MS, type Launch, pauseWhileSuspended, START_DEADLINE_MS } from './launcher';
import { notFound } from './outside/installed';
import type { SpawnedProgram } from './program';
import type { PipedProcess } from './terminal';

/** The exit code of the driver script when the program is not there. */
const NOT_FOUND = 127;

/** Starts a program, and resolves once the program is confined. */
export async function startPiped(
  launch: Launch,
  program: Pick<SpawnedProgram, 'file' | 'whenMissing'>,
  platform = THIS_PLATFORM,
): Promise<PipedProcess> {
  const { file, args, env, cwd, limits = [] } = launch;
  using starting = new DisposableStack();
  starting.use(launch.held);
  const isPosix = platform !== 'win32';
  // A detached process cannot reach the terminal that Muster was started from.
  const child = spawn(file, args, { env, cwd, detached: isPosix, windowsHide: true });
  // Node drops unread output when a process exits, so these streams buffer it.
  const stdout = child.stdout.pipe(new PassThrough());
  const stderr = child.stderr.pipe(new PassThrough());
  // A write to a program that has ended fails, and `exited` reports that end.
  child.stdin.on('error', () => {});

  const held = starting.move();
  held.use(pauseWhileSuspended(launch));
  let pid = child.pid ?? null;
  let killed: Promise<void> | undefined;
  const kill = (): Promise<void> => (killed ??= launch.kill(pid));
  const exited = new Promise<number | null>((resolve) => child.on('exit', resolve).on('error', () => resolve(null)))
    .finally(() => (pid = null))
    .finally(kill)
    .finally(() => held.dispose());
  const dispose = async (): Promise<void> => {
    await kill();
    using _timer = setTimeout(() => child.kill('SIGKILL'), KILL_DEADLINE_MS);
    await exited;
  };

  try {
    await once(child, 'spawn');
    if (isPosix) {
      // The driver script prints one byte before it runs the program. Until then, a kill could miss the program.
      const late = new AbortController();
      using _timer = awakeTimeout(() => late.abort(), START_DEADLINE_MS);
      await once(stdout, 'readable', { signal: late.signal });
      if (stdout.read(1) === null) throw new Error((await text(stderr)) || 'it exited at once');
    }
    return { stdin: child.stdin, stdout, stderr, exited, limits, [Symbol.asyncDispose]: dispose };
  } catch (error) {
    await dispose();
    if (program.whenMissing && child.exitCode === NOT_FOUND) throw notFound(program.file, '', program);
    throw new ProblemError(`${program.file} could not start: ${oneLine(messageOf(error), 500)}`);
  }
}
