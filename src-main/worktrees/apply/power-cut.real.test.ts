import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createWorktrees } from '../manager';
import { childRunner } from '../testing/child-runner';
import { blankDrive } from '../testing/drive';
import { contents, isWindows, lines, opened, repository, work, world } from '../testing/world';

const run = childRunner();
const BEFORE = { 'a.txt': lines(), 'old/gone': 'gone', 'z.txt': lines() };
const AFTER = { 'a.txt': lines({ 9: 'agent' }), 'new/added': 'added', 'z.txt': lines({ 9: 'agent' }) };
/** A landing of this change makes eight renames, so at the ninth it has ended. */
const STEPS = [1, 2, 3, 4, 5, 6, 7, 8, 9];

test.for(STEPS)(
  'a loss of power before step %i leaves a landing whole and reported, or absent',
  async (step, context) => {
    world();
    const { image, drive, mount, unmount } = blankDrive(context, 'mkfs.ext4', '-q');
    // With these, ext4 writes no file's bytes in the course of the test unless it is asked to.
    const mountLazily = () => mount('mount', '-o', 'noauto_da_alloc,commit=600');
    mountLazily();
    const [home, dir] = [join(drive, 'home'), repository(join(drive, 'project'), BEFORE)];
    const manager = createWorktrees({ home });
    const change = await work(manager.project(dir), { ...AFTER, old: null });
    await manager[Symbol.asyncDispose]();
    execFileSync('sync', ['--file-system', drive]);

    await run({ home, dir, changes: [change], atRename: step });
    // Some other program's sync puts every rename on the disk, but not the bytes of the files that were renamed.
    fs.writeFileSync(join(drive, 'other'), 'x', { flush: true });
    const onTheDisk = fs.readFileSync(image);
    unmount();
    fs.rmSync(image);
    fs.writeFileSync(image, onTheDisk);
    mountLazily();

    await using restarted = createWorktrees({ home });
    const reported = await restarted.recover();
    await restarted.project(dir).snapshot();
    expect([contents(dir), reported.length]).toEqual(step > 2 ? [AFTER, 1] : [BEFORE, 0]);
  },
);

test.skipIf(isWindows).for(STEPS.slice(1, -1))('a pending landing that is torn before step %i heals', async (step) => {
  const { project, home, dir, manager } = opened(BEFORE);
  const change = await work(project, { ...AFTER, old: null });
  await run({ home, dir, changes: [change], atRename: step });
  const names = fs.readdirSync(home, { recursive: true, encoding: 'utf8' });
  fs.truncateSync(
    join(
      home,
      names.find((name) => name.endsWith('.open'))!,
    ),
    step % 2 ? 0 : 40,
  );
  await manager.recover();
  await project.snapshot();
  expect(contents(dir)).toEqual(step > 2 ? AFTER : BEFORE);
});

test.skipIf(isWindows)('a landing that fails half-way leaves folders and permissions as they were', async () => {
  const { project, home, dir } = opened(BEFORE);
  const change = await work(project, { ...AFTER, old: null, place: 'a file' });
  for (const name of ['new', 'place/inner']) fs.mkdirSync(join(dir, name), { recursive: true, mode: 0o750 });
  fs.chmodSync(join(dir, 'old/gone'), 0o600);
  const modes = () =>
    ['new', 'place', 'place/inner', 'old', 'old/gone'].map((name) => fs.statSync(join(dir, name)).mode);
  const before = modes();
  expect(await run({ home, dir, changes: [change], atRename: 7, instead: 'fail' })).toMatch(/Nothing landed/);
  expect([contents(dir), modes()]).toEqual([BEFORE, before]);
});
