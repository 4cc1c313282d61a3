import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import { createWorktrees } from '../manager';

const { home, dir } = JSON.parse(process.argv[2]!);
// A file that its owner may not read stands in for one that a program has locked on Windows. Root can read anything.
if (process.getuid!() === 0) process.setuid!(65_534);
const signal = new AbortController().signal;

function write(folder: string, files: Record<string, string>, mode = 0o644) {
  for (const [name, text] of Object.entries(files)) {
    fs.rmSync(join(folder, name), { force: true });
    fs.writeFileSync(join(folder, name), text, { mode });
  }
}

function contents(folder: string) {
  const names = fs.readdirSync(folder).filter((name) => name !== '.git');
  return Object.fromEntries(names.map((name) => [name, fs.readFileSync(join(folder, name), 'utf8')]));
}

fs.mkdirSync(dir);
write(dir, { 'a.txt': 'a', 'staged.db': 'staged', 'seen.db': 'seen' });
execFileSync('git', ['init', '-q'], { cwd: dir });
execFileSync('git', ['add', 'a.txt', 'staged.db'], { cwd: dir });
write(dir, { 'staged.db': 'newer', 'new.db': 'new' }, 0o200);

await using manager = createWorktrees({ home, platform: 'win32' });
const project = manager.project(dir);
await project.snapshot();
write(dir, { 'seen.db': 'newer' }, 0o200);
write(dir, { 'a.txt': 'edited' });
const base = await project.snapshot();
const locked = project.locked().toSorted();

await using worktree = await project.checkout(base, { link: false });
const given = contents(worktree.dir);
write(worktree.dir, { 'a.txt': 'agent', 'seen.db': 'agent' });
const change = { base, result: (await worktree.capture([])).tree };
write(worktree.dir, { 'late.txt': 'late' }, 0o200);
const [landing, capture, record] = await Promise.all(
  [project.land(change, { id: 'run', signal }), worktree.capture([]), project.record(['seen.db'])].map((work) =>
    work.then(() => 'It went through.', String),
  ),
);
fs.chmodSync(join(worktree.dir, 'late.txt'), 0o644);
const captured = await project.files({ base: change.result, result: (await worktree.capture([])).tree });

const finish = await project.beforeCommand([], signal);
for (const name of locked) fs.chmodSync(join(dir, name), 0o644);
const byCommand = await project.files(await finish());

console.log(
  JSON.stringify({
    locked,
    given,
    landing,
    capture,
    record,
    captured: captured.map(({ path }) => path),
    byCommand,
    after: { locked: project.locked(), files: contents(dir) },
  }),
);
