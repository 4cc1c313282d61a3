import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import type { Change } from '../../../src-shared/log/runs';

export interface Job {
  home: string;
  dir: string;
  /** Landed one after another, and never acknowledged. With none, it only recovers. */
  changes: Change[];
  /** Just before this rename, counted from 1, it is killed, unless `instead` says otherwise. */
  atRename?: number;
  instead?: { write: [path: string, text: string] } | 'fail';
}

const job: Job = JSON.parse(process.argv[2]!);

// Every step of a landing that outlasts the process is a rename: of its record, or of a file.
let renames = 0;
function beforeRename(to: fs.PathLike) {
  if (String(to).includes('objects') || ++renames !== job.atRename) return;
  if (job.instead === 'fail') throw new Error('ENOSPC: no space left on device');
  if (job.instead) fs.writeFileSync(...job.instead.write);
  else process.kill(process.pid, 'SIGKILL');
}
const [renameSync, rename] = [fs.renameSync, fs.promises.rename];
fs.renameSync = (from, to) => (beforeRename(to), renameSync(from, to));
fs.promises.rename = async (from, to) => (beforeRename(to), rename(from, to));
syncBuiltinESMExports();

// The library behind atomic writes takes hold of the file functions as it loads.
const { createWorktrees } = await import('../manager');
await using manager = createWorktrees({ home: job.home });
if (job.changes.length === 0) await manager.recover();
for (const change of job.changes) {
  const landing = manager.project(job.dir).land(change, { id: 'child', signal: new AbortController().signal });
  console.log(await landing.then(({ kind }) => kind, String));
}
