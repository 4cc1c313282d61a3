import { readFileSync } from 'node:fs';
import { availableParallelism, cpus } from 'node:os';
import { THIS_PLATFORM } from '../../common/platform';
import { type Memory, readMemory } from './memory';
import { MS_PER_TICK, readUsage, type Usage } from './processes';

/** The state of the machine at one moment. */
export interface Reading {
  /** The cores that Muster may use. A container or a cgroup can make them fewer than `allCores`. */
  cores: number;
  allCores: number;
  /** The processor time that all programs have used so far. */
  cpuMs: number;
  memory: Memory;
  /** What each shell that was asked about uses, by its process id. A shell that cannot be measured is absent. */
  shells: ReadonlyMap<number, Usage>;
}

export async function readMachine(shellPids: readonly number[], platform = THIS_PLATFORM): Promise<Reading> {
  const [memory, shells] = await Promise.all([readMemory(platform), readUsage(shellPids, platform)]);
  const times = platform === 'linux' ? timesFromProc() : timesFromNode();
  const cpuMs = times.reduce((sum, ms) => sum + ms, 0);
  return { cores: availableParallelism(), allCores: times.length, cpuMs, memory, shells };
}

function timesFromNode(): number[] {
  return cpus().map(({ times }) => times.user + times.nice + times.sys);
}

/** On Linux `cpus` also asks each core for its speed, which can block for many milliseconds. */
function timesFromProc(): number[] {
  const lines = readFileSync('/proc/stat', 'utf8').matchAll(/^cpu\d+ (\d+) (\d+) (\d+)/gm);
  return [...lines].map(([, user, nice, system]) => (Number(user) + Number(nice) + Number(system)) * MS_PER_TICK);
}
