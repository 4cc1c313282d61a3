import type { Platform } from '../../common/platform';
import { killTrees } from '../../common/windows-programs';
import { type Launch, signalProcess } from '../launcher';
import { markedProcesses, sweep, sweepOnDeath } from './process-marks';

/** The ways to reach a program and all that it has started. */
export type Ending = Pick<Launch, 'kill' | 'processes' | 'pause' | 'hangUp'>;

/** Call this before starting a program that has `mark` in `MARK_VARIABLE`. Until `kill`, it also ends with Muster. */
export function endingOf(platform: Platform, mark: string): Ending {
  const watched = sweepOnDeath(platform);
  let hungUp: string[] = [];
  const kill = async (pid: number | null): Promise<void> => {
    for (const id of hungUp.splice(0)) signalProcess(Number(id), 'SIGKILL');
    await killMarked(platform, mark, pid ? [pid] : []);
    watched[Symbol.dispose]();
  };
  if (platform === 'win32') return { kill };
  return {
    kill,
    processes: () => markedProcesses(mark, platform),
    pause: (signal) => sweep(mark, signal, platform),
    async hangUp() {
      // On macOS some processes are known only through their shell, which is about to end.
      if (platform === 'darwin') hungUp = [...(await markedProcesses(mark, platform)).keys()];
      await sweep(mark, 'HUP', platform);
    },
  };
}

/**
 * Kills the programs in `running`, which have the mark and have not exited, and all that they started. Windows knows a
 * process only by its parent, which a shell of Git loses whenever it starts a script, so the mark is needed there too.
 */
export async function killMarked(platform: Platform, mark: string, running: readonly number[]): Promise<void> {
  // The trees go first, because Windows soon gives the id of a process that has ended to another.
  if (platform === 'win32' && running.length > 0) await killTrees(running);
  await sweep(mark, undefined, platform);
}
