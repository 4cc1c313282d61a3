import { existsSync, readFileSync } from 'node:fs';
import { freemem, totalmem } from 'node:os';
import { THIS_PLATFORM } from '../../common/platform';
import { macProgram } from '../paths';
import { runProgram } from '../program';

/** Both amounts are in bytes. What is available includes the file cache, which the system gives up on demand. */
export interface Memory {
  total: number;
  available: number;
}

const CGROUP_1 = { root: '/sys/fs/cgroup/memory', limit: 'memory.limit_in_bytes', used: 'memory.usage_in_bytes' };
const CGROUP_2 = { root: '/sys/fs/cgroup', limit: 'memory.max', used: 'memory.current' };

export async function readMemory(platform = THIS_PLATFORM): Promise<Memory> {
  const machine = { total: totalmem(), available: freemem() };
  if (platform === 'linux') return withinCgroups(machine);
  if (platform !== 'darwin') return machine;
  // Node counts only unused pages, of which macOS keeps few. This is the percentage that `memory_pressure` prints.
  const { ok, text } = await runProgram({
    file: macProgram('/usr/sbin/sysctl'),
    args: ['-n', 'kern.memorystatus_level'],
  });
  return ok ? { ...machine, available: (machine.total * Number(text)) / 100 } : machine;
}

/**
 * Narrows the machine's memory to the limits of this process's cgroup and of those above it. Node's `availableMemory`
 * counts a cgroup's file cache as used, so after a few builds the cgroup would always seem full.
 */
export function withinCgroups(machine: Memory, read = readIfThere): Memory {
  const groups = read('/proc/self/cgroup');
  const version1 = /^\d+:memory:(.*)/m.exec(groups)?.[1];
  const files = version1 ? CGROUP_1 : CGROUP_2;
  const cacheLines = version1 ? /^total_(?:in)?active_file (\d+)/gm : /^(?:in)?active_file (\d+)/gm;
  const names = (version1 ?? /^0::(.*)/m.exec(groups)?.[1] ?? '').split('/').filter(Boolean);
  let { total, available } = machine;
  for (let depth = 0; depth <= names.length; depth++) {
    const dir = [files.root, ...names.slice(0, depth)].join('/');
    const limit = Number(read(`${dir}/${files.limit}`)) || Infinity;
    if (limit >= machine.total) continue;
    const cache = [...read(`${dir}/memory.stat`).matchAll(cacheLines)].reduce((sum, [, n]) => sum + Number(n), 0);
    total = Math.min(total, limit);
    available = Math.min(available, limit - Number(read(`${dir}/${files.used}`)) + cache);
  }
  return { total, available };
}

function readIfThere(path: string): string {
  return existsSync(path) ? readFileSync(path, 'utf8') : '';
}
