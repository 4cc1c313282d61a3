import { randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { createWorktrees } from '../manager';
import { free } from '../testing/free';
import { keepWriting } from '../testing/keep-writing';
import { checkout, contents, git, land, opened, read, repository, work, world, write } from '../testing/world';

const SPOILERS = {
  emptied: (file: string) => fs.truncateSync(file),
  'half zeroed': (file: string) => {
    const bytes = fs.readFileSync(file);
    fs.writeFileSync(file, bytes.fill(0, bytes.length >> 2, (bytes.length * 3) >> 2));
  },
  removed: (file: string) => fs.rmSync(file),
};

function spoil(home: string, pattern: string, how: keyof typeof SPOILERS) {
  const files = fs.globSync(`stores/*/${pattern}`, { cwd: home }).map((path) => join(home, path));
  expect(files).not.toEqual([]);
  for (const file of files) {
    fs.chmodSync(file, 0o600);
    SPOILERS[how](file);
  }
}

function objectOf(dir: string, path: string) {
  const id = git(dir, 'hash-object', path).trim();
  return `objects/${id.slice(0, 2)}/${id.slice(2)}`;
}

const STATE = '{index,HEAD,config,prefix,place,checked,packed-size,info/attributes,slots/*/{index,idle,lock}}';

test.each(['emptied', 'half zeroed'] as const)(
  "with the store's own files %s, earlier work lands in its sub-folder and new work runs",
  async (how) => {
    const { dir, home, manager, start } = world();
    const app = join(repository(dir, { 'app/a.txt': 'a\r\n', 'app/.gitattributes': '* text', 'top.txt': 't' }), 'app');
    const earlier = await work(manager.project(app), { 'a.txt': 'earlier\r\n' });
    await manager.sweep(new Set());
    await manager[Symbol.asyncDispose]();
    const [store] = fs.globSync(join(home, 'stores/*/objects/..'));
    write(store, { 'packed-refs': 'x'.repeat(50), 'refs/heads/master': 'x'.repeat(41) });
    spoil(home, `{${STATE},packed-refs,refs/heads/master}`, how);

    const project = start().project(app);
    await land(project, await work(project, { 'b.txt': 'b' }));
    await land(project, earlier);
    expect(contents(dir)).toEqual({
      'app/.gitattributes': '* text',
      'app/a.txt': 'earlier\r\n',
      'app/b.txt': 'b',
      'top.txt': 't',
    });
  },
);

test.each([
  ['objects/??/*', 'emptied'],
  ['objects/??/*', 'removed'],
  ['objects/pack/*.pack', 'half zeroed'],
  ['objects/pack/*.idx', 'emptied'],
] as const)('with %s %s, a run still gets every file', async (pattern, how) => {
  const files = { 'a.txt': 'a', 'src/noise.txt': randomBytes(4000).toString('hex') };
  const { project, home, dir, manager, start } = opened(files);
  await project.snapshot();
  if (pattern.includes('pack')) await manager.stores()[0].pack(new AbortController().signal);
  await manager[Symbol.asyncDispose]();
  spoil(home, pattern, how);
  await using worktree = await checkout(start().project(dir));
  expect(contents(worktree.dir)).toEqual(files);
});

test("a lost object comes back from the project's history, and one that cannot harms only its own change", async () => {
  const { project, home, dir, manager, start, top } = opened({ 'a.txt': '1\n2\n3\n4\n5\n' });
  const [good, bad] = [await work(project, { 'a.txt': 'one\n2\n3\n4\n5\n' }), await work(project, { b: 'only here' })];
  await manager[Symbol.asyncDispose]();
  write(top, { b: 'only here' });
  spoil(home, `{${objectOf(dir, 'a.txt')},${objectOf(dir, '../b')}}`, 'emptied');
  write(dir, { 'a.txt': '1\n2\n3\n4\nfive\n' });

  const again = start().project(dir);
  const [listed, refused] = await Promise.allSettled([again.files(good), again.files(bad)]);
  expect(listed).toMatchObject({ value: [{ path: 'a.txt' }] });
  expect(refused).toMatchObject({ reason: { message: expect.stringMatching(/is lost.*Discard this work/) } });
  await expect(land(again, bad)).rejects.toThrow(home);
  await land(again, good);
  expect(contents(dir)).toEqual({ 'a.txt': 'one\n2\n3\n4\nfive\n' });
});

test('a store with a damaged pack is still collected, and keeps the work that lay beyond the damage', async () => {
  const { project, home, dir, manager, start } = opened({ 'noise.txt': randomBytes(8000).toString('hex') });
  const change = await work(project, { b: 'only here' });
  await manager.stores()[0].pack(new AbortController().signal);
  await manager[Symbol.asyncDispose]();
  spoil(home, 'objects/pack/*.pack', 'half zeroed');
  const next = start();
  await free(next, [change.base, change.result]);
  await land(next.project(dir), change);
  expect(read(dir, 'b')).toBe('only here');
});

test('an emptied object does not stand in for the same content when a run writes it again', async () => {
  const { project, home, dir, manager, start, top } = opened({ 'a.txt': 'a' });
  await work(project, { b: 'twice' });
  await manager[Symbol.asyncDispose]();
  write(top, { b: 'twice' });
  spoil(home, objectOf(dir, '../b'), 'emptied');
  const again = start().project(dir);
  await land(again, await work(again, { b: 'twice' }));
  expect(read(dir, 'b')).toBe('twice');
});

test('a folder whose lease and index cannot be read is never wiped, and gives up its work and no secret', async () => {
  const { project, home, dir, manager, start } = opened({ 'a.txt': 'a', 'kept.log': 'tracked' });
  write(dir, { '.gitignore': '*.log\n.env\n', '.env': 'KEY=1', '.worktreeinclude': '.env' });
  const base = await project.snapshot();
  const crashed = await checkout(project);
  write(crashed.dir, { 'a.txt': 'half done', 'node_modules/x.js': 'x' });
  await manager[Symbol.asyncDispose]();
  spoil(home, 'slots/*/{lease,index,excludes}', 'emptied');

  const next = start();
  await next.sweep(new Set());
  const again = next.project(dir);
  await work(again, { other: 'run' });
  await using reclaimed = await again.reclaim(crashed.id, base);
  const result = (await reclaimed.capture(['.env'])).tree;
  expect(await again.files({ base, result })).toMatchObject([{ path: 'a.txt', status: 'modified' }]);
});

test('after the machine has gone down, idle folders are not trusted', async () => {
  const { project, home, dir, manager, start } = opened({ 'a.txt': 'a' });
  await project.warm(1);
  await manager[Symbol.asyncDispose]();
  const [users] = fs.globSync(join(home, 'stores/*/users'));
  const [idle] = fs.globSync(join(home, 'worktrees/*/*'));
  write(users, { 'cut-off': '' });
  fs.utimesSync(join(users, 'cut-off'), 1, 1);
  await using worktree = await checkout(start().project(dir));
  expect([fs.existsSync(idle), contents(worktree.dir)]).toEqual([false, { 'a.txt': 'a' }]);
});

test("a worktree is not wiped, nor a user's file replaced, before the log is on the disk", async () => {
  const { home, dir } = opened({ 'a.txt': 'a' });
  const seen: unknown[] = [];
  let root = '';
  const syncLog = async () => {
    await setImmediate();
    seen.push([read(root, 'out.log'), read(dir, 'a.txt')]);
  };
  await using manager = createWorktrees({ home, syncLog });
  const change = await work(manager.project(dir), (worktree) => {
    write((root = worktree.dir), { '.gitignore': '*.log', 'out.log': 'left', 'a.txt': 'b' });
  });
  await manager.sweep(new Set());
  await land(manager.project(dir), change);
  expect(seen).toEqual([
    ['left', 'a'],
    [null, 'a'],
    [null, 'b'],
  ]);
});

test('nothing is collected while a landing is under way, even if its entry is torn', async () => {
  const { project, home, dir, manager, start } = opened({ 'a.txt': 'a' });
  const change = await work(project, { 'a.txt': 'b' });
  await manager[Symbol.asyncDispose]();
  const next = start();
  write(home, { 'stores/journal/x.open': `{"store":"${next.stores()[0].key}","appl` });
  await free(next);
  expect(await next.project(dir).files(change)).toHaveLength(1);
});

test('a file that is written all the time does not fail a snapshot', async () => {
  const { project, dir } = opened({ 'a.txt': 'a' });
  write(dir, { 'app.db': Buffer.alloc(2_000_000) });
  const stopWriting = await keepWriting(join(dir, 'app.db'));
  for (let count = 0; count < 2; count++) await project.snapshot();
  await using worktree = await checkout(project);
  expect(fs.statSync(join(worktree.dir, 'app.db')).size).toBe(2_000_000);
  await stopWriting();
});

test('looking at a folder copies none of it', async () => {
  const { project, home, dir } = opened({ 'a.txt': 'a', '.gitignore': '.env\n' });
  write(dir, { '.env': 'KEY=1' });
  await project.requireFits();
  expect(await project.includeOffers()).toEqual(['.env']);
  write(dir, { huge: '' });
  fs.truncateSync(join(dir, 'huge'), 1.5 * 1024 ** 3);
  await expect(project.requireFits()).rejects.toThrow(/too large.*huge/);
  expect(fs.globSync('{stores/*/objects/*/*,worktrees/*}', { cwd: home })).toEqual([]);
});
