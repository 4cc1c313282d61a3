import { messageOf, ProblemError } from '../../../src-shared/problem';
import { THIS_PLATFORM } from '../../common/platform';
import { KILL_DEADLINE_MS, type Launch, signalProcess } from '../launcher';
import { MARK_VARIABLE, markedProcesses, newMark } from '../shells/process-marks';
import { startPty } from '../shells/pty';
import type { UserShell } from '../terminal';
import { listeners } from './listeners';
import type { Screen } from './screen';

/** A shell gets this long to save its history, and an editor in it to save what it can, before all are killed. */
const HANG_UP_MS = 300;

export async function startUserShell(launch: Launch, screen: Screen, platform = THIS_PLATFORM): Promise<UserShell> {
  const exit = Promise.withResolvers<number>();
  const listener = { onOutput: (text: string) => screen.print(text), onExit: exit.resolve };
  const pty = await startPty(launch, listener, { size: screen.size, cwd: launch.cwd, platform }).catch(
    async (error: unknown) => {
      await launch.kill(null);
      throw new ProblemError(`The shell could not start: ${messageOf(error)}`);
    },
  );
  const connection = screen.connect(pty);
  let isAlive = true;
  let killed: Promise<void> | undefined;
  const kill = (): Promise<void> => (killed ??= launch.kill(isAlive ? pty.pid : null));
  const exited = exit.promise.finally(() => {
    isAlive = false;
    connection[Symbol.dispose]();
    return kill();
  });
  const processes = async (): Promise<string[]> => {
    if (platform !== 'win32') return [...((await launch.processes?.())?.keys() ?? [])];
    // The others descend from these.
    const ofGit = await markedProcesses(launch.env?.[MARK_VARIABLE] ?? newMark(), platform);
    return [String(pty.pid), ...ofGit.keys()];
  };

  return {
    exited,
    listeners: async () => listeners(platform, await processes()),
    async [Symbol.asyncDispose]() {
      if (isAlive && launch.hangUp) {
        const late = Promise.withResolvers<void>();
        await launch.hangUp();
        using _grace = setTimeout(late.resolve, HANG_UP_MS);
        await Promise.race([exit.promise, late.promise]);
      }
      await kill();
      if (platform === 'win32') pty.close();
      using _timer = setTimeout(signalProcess, KILL_DEADLINE_MS, pty.pid, 'SIGKILL');
      await exited;
    },
  };
}
