import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { logSwallowed } from './diagnostics';

const DEADLINE_MS = 30_000;
/** The exit code of taskkill for a process that has ended already. */
const NOT_FOUND = 128;

/** Returns the path of one of Windows' own programs, given its path within System32. */
export function windowsProgram(...names: string[]): string {
  return join(process.env.SystemRoot ?? 'C:\\Windows', 'System32', ...names);
}

/** Kills these processes of Windows, which must not have exited, and their descendants. Never rejects. */
export function killTrees(pids: readonly number[]): Promise<void> {
  const args = ['/f', '/t', ...pids.flatMap((pid) => ['/pid', String(pid)])];
  return new Promise((resolve) => {
    execFile(windowsProgram('taskkill.exe'), args, { timeout: DEADLINE_MS, windowsHide: true }, (error) => {
      if (error && error.code !== NOT_FOUND) logSwallowed('running taskkill', error);
      resolve();
    });
  });
}
