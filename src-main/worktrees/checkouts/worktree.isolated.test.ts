import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { free } from '../testing/free';
import { kind } from '../testing/kinds';
import {
  checkout,
  commit,
  contents,
  git,
  isWindows,
  land,
  opened,
  read,
  repository,
  signal,
  work,
  world,
  write,
} from '../testing/world';

/** An overlay is never reused, so the tests of the pool do not apply. */
const isOverlaid = kind === 'overlays';

test("commits, repositories of the subagent's own and written files are captured, and other ignored output is named", async () => {
  const { project, dir } = opened({ '.gitignore': 'out/\n*.log\n', 'a.txt': 'a', 'src/b.txt': 'b', was: 'a file' });
  const base = await project.snapshot();
  await using worktree = await checkout(project);
  commit(worktree.dir, { 'a.txt': 'committed', was: null });
  repository(join(worktree.dir, 'own'), { 'o.txt': 'o', 'o.log': 'l' });
  write(repository(join(worktree.dir, 'own', 'inner'), {}), { 'i.txt': 'i' });
  repository(join(worktree.dir, 'src'), { 'c.txt': 'c' });
  repository(join(worktree.dir, 'was'), { 'w.txt': 'w' });
  repository(join(worktree.dir, 'empty'), {});
  write(worktree.dir, { 'out/report.md': 'r', 'out/cache/x': 'x', '.git': null });
  const { tree, ignored } = await worktree.capture(['out/report.md']);
  expect(ignored).toEqual(['out/cache/', 'own/o.log']);
  await land(project, { base, result: tree });
  expect(Object.keys(contents(dir))).toEqual([
    '.gitignore',
    'a.txt',
    'out/report.md',
    'own/inner/i.txt',
    'own/o.txt',
    'src/b.txt',
    'src/c.txt',
    'was/w.txt',
  ]);
});

test.skipIf(isWindows || isOverlaid)(
  'a folder is reused with nothing left of its last run, and the target of a link survives',
  async () => {
    const { project, top, manager, dir } = opened({
      '.gitignore': '*.log\n',
      'a.txt': 'a',
      'src/b.txt': 'b',
      'lib/c.txt': 'c',
    });
    write(top, { 'outside/c.txt': 'keep' });
    const first = await checkout(project);
    write(first.dir, { 'a.txt': 'A', 'src/x.log': 'x', 'src/.git/config': 'x', 'new/n.txt': 'n', lib: null });
    for (const name of ['lib', 'link']) fs.symlinkSync(join(top, 'outside'), join(first.dir, name));
    execFileSync('mkfifo', [join(first.dir, 'src', 'pipe')]);
    fs.chmodSync(join(first.dir, 'src', 'b.txt'), 0o444);
    await first.capture([]);
    git(first.dir, 'branch', 'left-over');
    await first[Symbol.asyncDispose]();
    await expect(first.capture([])).rejects.toThrow(/closed/);
    await manager.sweep(new Set());

    await using second = await checkout(project);
    expect([second.root, second.id === first.id]).toEqual([first.root, false]);
    expect(contents(second.dir)).toEqual(contents(dir));
    expect(fs.readdirSync(join(second.dir, 'src'))).toEqual(['b.txt']);
    expect(fs.statSync(join(second.dir, 'src', 'b.txt')).mode & 0o200).toBe(0o200);
    expect(git(second.dir, 'branch')).toBe('* main\n');
    expect(contents(join(top, 'outside'))).toEqual({ 'c.txt': 'keep' });
  },
);

test.skipIf(isWindows || isOverlaid)(
  'a wipe that passes over unchanged folders still finds what a later run leaves deep down',
  async () => {
    const files = {
      '.gitignore': '*.log\n',
      'a/in/1.txt': '1',
      'b/in/2.txt': '2',
      'c/in/3.txt': '3',
      'd/in/4.txt': '4',
    };
    const { project, manager, dir } = opened(files);
    // Only a folder that has been still for a while is remembered as clean.
    const now = Date.now;
    using _later = vi.spyOn(Date, 'now').mockImplementation(() => now() + 10_000);
    await (await checkout(project))[Symbol.asyncDispose]();
    await manager.sweep(new Set());

    const second = await checkout(project);
    const at = (path: string) => join(second.dir, path);
    for (const [from, to] of [
      ['a', 'x'],
      ['b', 'a'],
      ['x', 'b'],
    ] as const)
      fs.renameSync(at(from), at(to));
    write(second.dir, { 'c/in/left.log': 'x' });
    fs.chmodSync(at('d/in'), 0o555);
    await second[Symbol.asyncDispose]();
    await manager.sweep(new Set());

    await using third = await checkout(project);
    expect(third.root).toBe(second.root);
    expect(contents(third.dir)).toEqual(contents(dir));
    expect(fs.statSync(at('d/in')).mode & 0o200).toBe(0o200);
  },
);

test('warming brings idle folders up to date, so that a checkout has nothing to write', async () => {
  const { project, dir, home } = opened({ 'a.txt': 'a', 'gone.txt': 'g' });
  await project.warm(2);
  write(dir, { 'a.txt': 'changed', 'gone.txt': null, 'new/b.txt': 'b' });
  await project.warm(2);
  const pool = join(home, 'worktrees', fs.readdirSync(join(home, 'worktrees'))[0]!);
  expect(fs.readdirSync(pool).map((name) => contents(join(pool, name)))).toEqual([contents(dir), contents(dir)]);
});

test.skipIf(isOverlaid)('the pool is warmed, lasts across a restart, and survives the loss of a folder', async () => {
  const { project, manager, start, dir, home } = opened({ 'a.txt': 'a' });
  expect(project.hasWarmWorktree()).toBe(false);
  await project.warm(2);
  await manager[Symbol.asyncDispose]();
  const pool = join(home, 'worktrees', fs.readdirSync(join(home, 'worktrees'))[0]!);
  const roots = fs.readdirSync(pool).map((name) => join(pool, name));
  fs.rmSync(roots[0]!, { recursive: true });
  const again = start().project(dir);
  expect(again.hasWarmWorktree()).toBe(true);
  const taken = await Promise.all([checkout(again), checkout(again)]);
  expect(taken.map(({ root }) => root).sort()).toEqual(roots);
  for (const worktree of taken) expect(contents(worktree.dir)).toEqual({ 'a.txt': 'a' });
  expect(again.hasWarmWorktree()).toBe(false);
});

test("a dead process's worktree can be reclaimed with its work, and a live one's cannot", async () => {
  const { project, manager, start, dir } = opened({ 'a.txt': 'a' });
  const [kept, dropped, base] = [await checkout(project), await checkout(project), await project.snapshot()];
  write(kept.dir, { 'a.txt': 'half done' });
  const next = start();
  await next.sweep(new Set());
  expect(await next.project(dir).reclaim(kept.id)).toBeNull();
  await manager[Symbol.asyncDispose]();
  await next.sweep(new Set([kept.id]));
  await free(next);
  expect(await next.project(dir).reclaim(dropped.id)).toBeNull();
  await using reclaimed = (await next.project(dir).reclaim(kept.id))!;
  await land(next.project(dir), { base, result: (await reclaimed.capture([])).tree });
  expect(read(dir, 'a.txt')).toBe('half done');
});

test('a worktree whose capture failed is kept, through a sweep and a clean-up', async () => {
  const { project, manager } = opened({ 'a.txt': 'a' });
  const worktree = await checkout(project);
  write(worktree.dir, { 'a.txt': 'precious', huge: '' });
  fs.truncateSync(join(worktree.dir, 'huge'), 1.5 * 1024 ** 3);
  expect((await worktree.capture([])).leftOut).toEqual(['huge']);
  await worktree[Symbol.asyncDispose]();
  await manager.sweep(new Set());
  await free(manager);
  expect(read(worktree.place.dir, 'a.txt')).toBe('precious');
  expect((await project.reclaim(worktree.id))?.root).toBe(worktree.root);
});

test('freeing space deletes idle folders and unwanted trees, but none that is kept or in use', async () => {
  const { project, manager, start, dir } = opened({ 'a.txt': 'a' });
  const [wanted, unwanted] = [await work(project, { 'a.txt': 'wanted' }), await work(project, { 'a.txt': 'unwanted' })];
  const next = start();
  await free(next);
  await free(manager);
  expect(await project.diff(unwanted)).toContain('+unwanted');
  await project.warm(2);
  await manager[Symbol.asyncDispose]();
  const before = await next.diskUsage();
  await free(next, [wanted.base, wanted.result]);
  expect(await next.diskUsage()).toBeLessThan(before);
  expect(next.project(dir).hasWarmWorktree()).toBe(false);
  await expect(next.project(dir).diff(unwanted)).rejects.toThrow(/git diff-tree failed/);
  await land(next.project(dir), wanted, { check: async ({ result }) => result });
  expect(read(dir, 'a.txt')).toBe('wanted');
});

test('an aborted checkout leaves no folder taken', async () => {
  const { project, manager, home } = opened({ 'a.txt': 'a' });
  const tree = await project.snapshot();
  await expect(project.checkout(tree, { link: false, signal: AbortSignal.abort(new Error('stop')) })).rejects.toThrow(
    'stop',
  );
  await expect(project.checkout('1'.repeat(40), { link: false })).rejects.toThrow(/read-tree failed/);
  await free(manager);
  expect(contents(join(home, 'worktrees'))).toEqual({});
});

test('a hundred runs check out at once, each in its own folder, and all land', async () => {
  const { project, dir } = opened({ 'a.txt': 'a' });
  const base = await project.snapshot();
  const worktrees = await Promise.all(Array.from({ length: 100 }, () => project.checkout(base, { link: false })));
  expect(new Set(worktrees.map(({ root }) => root)).size).toBe(100);
  await Promise.all(
    worktrees.map(async (worktree, index) => {
      write(worktree.dir, { [`out/${index}`]: `${index}` });
      await land(project, { base, result: (await worktree.capture([])).tree });
    }),
  );
  expect(contents(join(dir, 'out'))).toEqual(Object.fromEntries(worktrees.map((_, index) => [index, `${index}`])));
});

test.skipIf(isWindows)(
  "reading git shows untracked files, and runs no program of the user's or the subagent's",
  async () => {
    const { top, dir, open } = world();
    repository(dir, {});
    git(dir, 'config', 'filter.up.clean', `touch '${top}/ran'; tr a-z A-Z`);
    git(dir, 'submodule', '-q', 'add', repository(join(top, 'lib'), { 'lib.md': 'lib' }), 'lib');
    write(dir, { 'same.up': 'lower' });
    fs.utimesSync(join(dir, 'same.up'), 1, 1);
    commit(dir, { '.gitattributes': '*.up filter=up\n*.txt diff=spy filter=spy\n', 'a.txt': 'a\n' });
    write(top, { ran: null });
    const trap = (at: string) => {
      for (const key of ['core.fsmonitor', 'diff.external', 'diff.spy.textconv', 'filter.spy.clean'])
        git(at, 'config', key, `touch '${top}/ran'; cat`);
    };
    trap(dir);
    const project = open();
    await using worktree = await checkout(project);
    trap(worktree.dir);
    trap(repository(join(worktree.dir, 'lib'), { '.gitattributes': '* filter=spy\n' }));
    for (const folder of [worktree, project]) {
      write(folder.dir, { 'a.txt': 'b\n', 'new.txt': 'fresh\n', 'lib/lib.md': 'LIB' });
      expect(await folder.git(['status', '--short'], signal)).toMatch(/^ M a.txt\n( M lib\n)?\?\? new.txt\n$/);
      expect(await folder.git(['diff'], signal)).toMatch(/-a\n\+b\n[^]*new file[^]*\+fresh\n$/);
      expect(await folder.git(['diff', 'HEAD', '--', 'new.txt'], signal)).toMatch(/^diff --git a\/new.txt/);
      expect(await folder.git(['log', '-p', '--', 'a.txt'], signal)).toContain('+a\n');
      expect(await folder.git(['show', 'HEAD:a.txt'], signal)).toBe('a\n');
      await expect(folder.git(['diff', `--output=${top}/ran`], signal)).rejects.toThrow(/not allowed/);
      await expect(folder.git(['reset', '--hard'], signal)).rejects.toThrow(/not allowed/);
    }
    await worktree.capture([]);
    expect(read(top, 'ran')).toBeNull();
  },
);
