import fs from 'node:fs';
import { join } from 'node:path';
import { createWorktrees } from '../manager';
import { free } from './free';

const { home, dir } = JSON.parse(process.argv[2]!);
// Root can read and write anything.
if (process.getuid!() === 0) process.setuid!(65_534);
const signal = new AbortController().signal;

fs.mkdirSync(join(dir, 'closed'), { recursive: true });
fs.mkdirSync(join(dir, 'read-only'), { mode: 0o555 });
for (const name of ['a.txt', 'unreadable', 'closed/in']) fs.writeFileSync(join(dir, name), 'user');
for (const name of ['unreadable', 'closed']) fs.chmodSync(join(dir, name), 0);

await using manager = createWorktrees({ home });
const project = manager.project(dir);
const base = await project.snapshot();
const seen: string[][] = [];
const outcomes = [];
for (const name of ['unreadable', 'read-only/new', 'locked/new']) {
  await using worktree = await project.checkout(base, { link: false });
  fs.rmSync(join(worktree.dir, 'read-only'), { recursive: true, force: true });
  seen.push(fs.readdirSync(worktree.dir));
  for (const folder of ['read-only', 'locked']) fs.mkdirSync(join(worktree.dir, folder));
  for (const path of ['a.txt', name]) fs.writeFileSync(join(worktree.dir, path), name);
  for (const path of ['a.txt', 'locked']) fs.chmodSync(join(worktree.dir, path), 0);
  const landing = project.land({ base, result: (await worktree.capture([])).tree }, { id: name, signal });
  outcomes.push([await landing.then(({ kind }) => kind, String), fs.readFileSync(join(dir, 'a.txt'), 'utf8')]);
  fs.chmodSync(join(worktree.dir, 'locked'), 0o500);
}
await free(manager);
for (const name of ['unreadable', 'closed']) fs.chmodSync(join(dir, name), 0o700);
console.log(JSON.stringify({ seen, outcomes, isWarm: project.hasWarmWorktree() }));
