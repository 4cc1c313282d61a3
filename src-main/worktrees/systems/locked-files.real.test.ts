import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, type TestContext, vi } from 'vitest';
import { childRunner } from '../testing/child-runner';
import { contents, land, read, repository, tryLand, undo, work, world, write } from '../testing/world';

const run = childRunner();
const FILES = { 'a.txt': 'a', 'gone.txt': 'gone', 'z.txt': 'z' };
const EDITS = { 'a.txt': 'A', 'gone.txt': null, 'new/file.txt': 'new', 'z.txt': 'Z' };
const LANDED = { 'a.txt': 'A', 'new/file.txt': 'new', 'z.txt': 'Z' };

async function withWork(platform: NodeJS.Platform) {
  const machine = world('app-home', platform);
  const { dir } = machine;
  repository(dir, FILES);
  const project = machine.open();
  return { dir, project, change: await work(project, EDITS) };
}

/** Has the system refuse to replace a file, and returns the function that ends that. */
function hold({ skip }: TestContext, path: string, code: 'EPERM' | 'EBUSY') {
  const [program, ...args] = code === 'EPERM' ? ['chattr', '+i', path] : ['mount', '--bind', path, path];
  const { status, stderr, error } = spawnSync(program, args, { encoding: 'utf8' });
  if (status !== 0) skip(`This needs Linux and root. ${program}: ${error ?? stderr}`);
  const release = () => {
    if (code === 'EPERM') spawnSync('chattr', ['-i', path]);
    else spawnSync('umount', [path]);
  };
  onTestFinished(release);
  return release;
}

test.skipIf(process.platform === 'win32')('on Windows a locked file fails no snapshot, and loses nothing', async () => {
  const { top, home, dir } = world();
  fs.chmodSync(top, 0o777);
  expect(JSON.parse(await run({ home, dir, changes: [] }, 'locked-files'))).toEqual({
    locked: ['new.db', 'seen.db', 'staged.db'],
    given: { 'a.txt': 'edited', 'seen.db': 'seen', 'staged.db': 'staged' },
    landing: expect.stringMatching(/Nothing landed, because seen.db is open in another program.+and land again/),
    capture: expect.stringContaining('late.txt is locked by another program'),
    record: expect.stringContaining('seen.db is locked by another program'),
    captured: ['late.txt'],
    byCommand: [],
    after: { locked: [], files: { 'a.txt': 'edited', 'new.db': 'new', 'seen.db': 'newer', 'staged.db': 'newer' } },
  });
});

test.for([
  ['win32', 'EBUSY', 'z.txt is open in another program, or you may not change it (EBUSY). Close it there'],
  ['darwin', 'EPERM', 'z.txt or its folder is locked against changes (EPERM). Unlock it in Finder, under Get Info'],
  ['linux', 'EBUSY', 'z.txt is in use, or has something mounted on it (EBUSY). Release it'],
] as const)('on %s a file that gives %s stops the whole landing, until it is free', async (row, context) => {
  const [platform, code, why] = row;
  const { dir, project, change } = await withWork(platform);
  const release = hold(context, join(dir, 'z.txt'), code);
  await expect(tryLand(project, change)).rejects.toThrow(`Nothing landed, because ${why}, and land again.`);
  expect(contents(dir)).toEqual(FILES);
  release();
  const { applied } = await land(project, change);
  expect(contents(dir)).toEqual(LANDED);
  await undo(project, applied);
  expect(contents(dir)).toEqual(FILES);
});

test.for([false, true])(
  'on Windows a landing waits for a file, whose holder writes to it: %s',
  async (writes, context) => {
    const { dir, project, change } = await withWork('win32');
    const release = hold(context, join(dir, 'z.txt'), 'EPERM');
    const landing = tryLand(project, change);
    await vi.waitFor(() => expect(read(dir, 'new/file.txt')).toBe('new'), { timeout: 20_000, interval: 5 });
    release();
    if (writes) write(dir, { 'z.txt': 'saved' });
    expect((await landing).kind).toBe(writes ? 'conflict' : 'landed');
    expect(contents(dir)).toEqual(writes ? { ...FILES, 'z.txt': 'saved' } : LANDED);
  },
);

test('a deleted file that cannot be removed from the staging folder holds up nothing', async (context) => {
  const { dir, project, change } = await withWork('win32');
  const staging = () => fs.readdirSync(dir).filter((name) => name.startsWith('.muster-landing-'));
  const releaseLast = hold(context, join(dir, 'z.txt'), 'EPERM');
  const landing = land(project, change);
  await vi.waitFor(() => expect(read(dir, 'new/file.txt')).toBe('new'), { timeout: 20_000, interval: 5 });
  const stagingDir = join(dir, staging()[0]);
  const moved = fs.readdirSync(stagingDir).find((name) => read(stagingDir, name) === 'gone');
  const release = hold(context, join(stagingDir, moved), 'EPERM');
  releaseLast();
  await landing;
  await land(project, await work(project, { 'a.txt': 'second' }));
  expect(staging()).toHaveLength(1);
  release();
  await land(project, await work(project, { 'a.txt': 'third' }));
  expect(contents(dir)).toEqual({ ...LANDED, 'a.txt': 'third' });
});
