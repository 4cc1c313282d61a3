import { readdirSync, readFileSync } from 'node:fs';

export interface UserProcess {
  /** The process's id, as this process sees it. */
  pid: number;
  /** The command line, with spaces between its words. */
  command: string;
}

/** Lists a user's live processes below `ancestor`. An orphan is among them if its namespace's first process is. */
export function userProcesses(ancestor: number, user: number): UserProcess[] {
  const pids = readdirSync('/proc').map(Number).filter(Number.isInteger);
  const statuses = new Map(pids.map((pid) => [pid, read(pid, 'status')]));
  const field = (pid: number, name: string): string | undefined =>
    new RegExp(`^${name}:\\s+(\\S+)`, 'm').exec(statuses.get(pid) ?? '')?.[1];
  const isBelow = (pid: number): boolean => pid === ancestor || (pid > 1 && isBelow(Number(field(pid, 'PPid'))));
  return pids
    .filter((pid) => field(pid, 'Uid') === String(user) && field(pid, 'State') !== 'Z' && isBelow(pid))
    .map((pid) => ({ pid, command: read(pid, 'cmdline').replaceAll('\0', ' ').trim() }));
}

export function killAll(processes: UserProcess[]): void {
  for (const { pid } of processes) unlessEnded(() => process.kill(pid, 'SIGKILL'));
}

function read(pid: number, name: string): string {
  return unlessEnded(() => readFileSync(`/proc/${pid}/${name}`, 'utf8')) ?? '';
}

function unlessEnded<T>(act: () => T): T | null {
  try {
    return act();
  } catch (error) {
    if (['ENOENT', 'ESRCH'].includes((error as NodeJS.ErrnoException).code ?? '')) return null;
    throw error;
  }
}
