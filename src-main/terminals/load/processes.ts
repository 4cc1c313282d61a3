import { readdirSync, readFileSync } from 'node:fs';
import { paced } from '../../common/pacing';
import { THIS_PLATFORM } from '../../common/platform';
import { macProgram } from '../paths';
import { runProgram } from '../program';

/** What a process uses, or a process and all its descendants together. */
export interface Usage {
  /** The processor time so far, with that of children that have ended. */
  cpuMs: number;
  /** How many of the processes are running, or would be if a core or the disk were free. */
  runnable: number;
  bytes: number;
}

interface ProcessTable {
  parents: ReadonlyMap<number, number>;
  usage(pid: number): Usage | undefined;
}

export const MS_PER_TICK = 10;

/** Most processes belong to no command, so each one's parent is read once and remembered. */
let knownParents = new Map<number, number>();

/** Returns what each of these processes uses, with its descendants. Windows has no cheap way to tell, and gives nothing. */
export async function readUsage(roots: readonly number[], platform = THIS_PLATFORM): Promise<Map<number, Usage>> {
  if (platform === 'win32' || roots.length === 0) return new Map();
  const table = platform === 'linux' ? await tableFromProc() : await tableFromPs();
  return table ? sumTrees(table, roots) : new Map();
}

export async function sumTrees(table: ProcessTable, roots: readonly number[]): Promise<Map<number, Usage>> {
  const children = Map.groupBy(table.parents.keys(), (pid) => table.parents.get(pid));
  const trees = new Map<number, Usage>();
  for (const root of roots) {
    const sum = { cpuMs: 0, runnable: 0, bytes: 0 };
    const members = new Set([root]);
    for (const pid of members) {
      for (const child of children.get(pid) ?? []) members.add(child);
      const usage = await paced(() => table.usage(pid));
      for (const key of ['cpuMs', 'runnable', 'bytes'] as const) sum[key] += usage?.[key] ?? 0;
    }
    trees.set(root, sum);
  }
  return trees;
}

async function tableFromProc(): Promise<ProcessTable> {
  const alive = new Set(readdirSync('/proc').map(Number).filter(Boolean));
  const parents = new Map<number, number>();
  for (const pid of alive) {
    const known = knownParents.get(pid);
    // A process whose parent has ended has been given another.
    parents.set(pid, known && alive.has(known) ? known : await paced(() => Number(statOf(pid)[1])));
  }
  knownParents = parents;
  return {
    parents,
    usage(pid) {
      const fields = statOf(pid);
      return {
        cpuMs: fields.slice(11, 15).reduce((sum, ticks) => sum + Number(ticks) * MS_PER_TICK, 0),
        runnable: fields[0] === 'R' || fields[0] === 'D' ? 1 : 0,
        // Pages of files are left out, because processes share them and the system can drop them.
        bytes: Number(/^RssAnon:\s+(\d+)/m.exec(readProc(pid, 'status'))?.[1] ?? 0) * 1024,
      };
    },
  };
}

/** Returns the fields of `/proc/PID/stat` that follow the program's name, which can hold any character. */
function statOf(pid: number): string[] {
  const stat = readProc(pid, 'stat');
  return stat.slice(stat.lastIndexOf(')') + 2).split(' ');
}

function readProc(pid: number, name: string): string {
  try {
    return readFileSync(`/proc/${pid}/${name}`, 'utf8');
  } catch {
    // The process has ended.
    return '';
  }
}

async function tableFromPs(): Promise<ProcessTable | null> {
  const args = ['-axS', '-o', 'pid=,ppid=,rss=,time=,state='];
  const { ok, text } = await runProgram({ file: macProgram('/bin/ps'), args, env: { LC_ALL: 'C' } });
  return ok ? parsePs(text) : null;
}

export function parsePs(text: string): ProcessTable {
  const parents = new Map<number, number>();
  const usages = new Map<number, Usage>();
  for (const line of text.split('\n')) {
    const [pid, parent, kilobytes, time = '', state = ''] = line.trim().split(/\s+/);
    const seconds = time.split(':').reduce((sum, part) => sum * 60 + Number(part), 0);
    parents.set(Number(pid), Number(parent));
    usages.set(Number(pid), {
      cpuMs: seconds * 1000,
      runnable: /^[RU]/.test(state) ? 1 : 0,
      bytes: Number(kilobytes) * 1024,
    });
  }
  return { parents, usage: (pid) => usages.get(pid) };
}
