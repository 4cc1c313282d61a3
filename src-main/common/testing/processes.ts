import { readdirSync, readFileSync } from 'node:fs';
import { codeOf } from '../../../src-shared/problem';

/** Lists this machine's processes, on Linux. Each word of a `command` ends in a NUL. */
export function processes() {
  return readdirSync('/proc').flatMap((pid) => {
    if (!/^\d+$/.test(pid)) return [];
    try {
      const [state, parent] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1)!.split(' ');
      const command = readFileSync(`/proc/${pid}/cmdline`, 'utf8');
      return [{ pid: Number(pid), parent: Number(parent), state, command }];
    } catch (error) {
      if (['ENOENT', 'ESRCH'].includes(codeOf(error) ?? '')) return [];
      throw error;
    }
  });
}
