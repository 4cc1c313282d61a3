import { writeFileSync } from 'node:fs';
import { constants, setPriority } from 'node:os';
import { logFault } from '../../common/diagnostics';
import { THIS_PLATFORM } from '../../common/platform';

/** The driver script gives its shell the same value. A higher one would starve builds on a machine that is kept busy. */
const NICE = 5;
const AUTOGROUP_RETRY_MS = 110;

/** Does the part of lowering a shell's priority that its driver script cannot do. `pid` is the launched program's. */
export function lowerPriority(pid: number): void {
  try {
    if (THIS_PLATFORM === 'win32') setPriority(pid, constants.priority.PRIORITY_BELOW_NORMAL);
    // Linux may share the cores equally between sessions, whatever their processes' priorities. A shell is a session.
    if (THIS_PLATFORM === 'linux') writeFileSync(`/proc/${pid}/autogroup`, String(NICE), { flag: 'r+' });
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    // An ordinary user may change only one session's priority in each tenth of a second.
    if (code === 'EAGAIN') setTimeout(lowerPriority, AUTOGROUP_RETRY_MS, pid).unref();
    // A shell that has ended and a kernel without autogroups are no faults.
    else if (code !== 'ENOENT' && code !== 'ESRCH') logFault(error);
  }
}
