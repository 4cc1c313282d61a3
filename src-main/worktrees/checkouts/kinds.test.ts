import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { free } from '../testing/free';
import { kind } from '../testing/kinds';
import { checkout, contents, git, isWindows, land, opened, read, signal, work, write } from '../testing/world';

const changed = async (project, base, worktree, written = []) =>
  (await project.files({ base, result: (await worktree.capture(written)).tree })).map(
    ({ path, status }) => `${status} ${path}`,
  );
const many = (folder, count) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`${folder}/${index % 40}/${index}`, `${index}`]));

test.skipIf(isWindows)('worktrees of different trees are open side by side, and each shows its own', async () => {
  const { project, dir } = opened({ 'gone/deep/a': 'a', 'part/a': 'a', 'part/b': 'b', file: 'f', 'folder/x': 'x' });
  fs.symlinkSync('part', join(dir, 'link'));
  const before = contents(dir);
  await using first = await checkout(project);
  write(dir, { gone: null, 'part/a': null, 'part/b': 'B', file: null, folder: null, link: null });
  write(dir, { 'file/in': 'in', folder: 'a file now', 'link/c': 'c', 'new/n': 'n' });
  const base = await project.snapshot();
  await using second = await checkout(project);
  expect([contents(first.dir), contents(second.dir)]).toEqual([before, contents(dir)]);
  expect(fs.existsSync(join(second.dir, 'gone'))).toBe(false);
  expect(await changed(project, base, second)).toEqual([]);
});

test('a folder that is deleted and made again keeps none of its files', async () => {
  const { project } = opened({ 'src/a': 'a', 'src/b': 'b', 'src/deep/c': 'c', 'src/deep/d': 'd', 'other/e': 'e' });
  const base = await project.snapshot();
  await using worktree = await checkout(project);
  write(worktree.dir, { src: null });
  write(worktree.dir, { 'src/a': 'a', 'src/deep/c': 'C' });
  expect(await changed(project, base, worktree)).toEqual([
    'deleted src/b',
    'modified src/deep/c',
    'deleted src/deep/d',
  ]);
});

test('a new file that a snapshot took in, and that is then deleted, is gone from the capture', async () => {
  const { project } = opened({ a: 'a' });
  const base = await project.snapshot();
  await using worktree = await checkout(project);
  write(worktree.dir, { 'new/deep/n': 'n', kept: 'k' });
  await worktree.snapshot();
  write(worktree.dir, { new: null });
  expect(await changed(project, base, worktree)).toEqual(['added kept']);
});

test("new files go by ignore rules that the run has not touched, and by the user's own", async () => {
  const { project, dir, asUser } = opened({
    '.gitignore': '*.log\n',
    'a/.gitignore': 'out/\n!keep.log\n',
    'a/b/c': 'c',
  });
  asUser(() => write(dir, { '.git/info/exclude': 'mine\n' }));
  const base = await project.snapshot();
  await using worktree = await checkout(project);
  const names = ['a/b/x.log', 'a/b/keep.log', 'a/b/new/out/o', 'a/b/new/mine', 'a/b/new/[n]', 'out', 'a/b/out'];
  write(worktree.dir, { ...Object.fromEntries(names.map((name) => [name, name])), ...many('a/out', 300) });
  write(worktree.dir, { ...many('wide', 300), 'wide/39/deep/x.log': 'x' });
  const { ignored } = await worktree.capture([]);
  expect(ignored).toEqual(['a/b/new/mine', 'a/b/new/out/', 'a/b/x.log', 'a/out/', 'wide/39/deep/x.log']);
  expect(await changed(project, base, worktree)).toEqual(
    ['a/b/keep.log', 'a/b/new/[n]', 'a/b/out', 'out', ...Object.keys(many('wide', 300)).sort()].map(
      (path) => `added ${path}`,
    ),
  );
});

test.skipIf(isWindows)(
  "work in a folder that held none of the project's files counts, whatever arrives there",
  async () => {
    const { project, dir } = opened({ '.gitignore': '*.log\n' });
    for (const name of ['empty', 'slot']) fs.mkdirSync(join(dir, name));
    write(dir, { 'logs/old.log': 'old' });
    const base = await project.snapshot();
    await using worktree = await checkout(project);
    write(dir, { 'empty/a': 'theirs', 'logs/b': 'theirs' });
    write(worktree.dir, { 'empty/a': 'mine', 'logs/b': 'mine', slot: null, '.gitignore': '' });
    fs.symlinkSync('logs', join(worktree.dir, 'slot'));
    expect(await changed(project, base, worktree, ['logs/b'])).toEqual([
      'modified .gitignore',
      'added empty/a',
      'added logs/b',
      'added slot',
    ]);
    expect((await worktree.capture(['logs/b'])).notLanded).toBeUndefined();
  },
);

describe("in a project of many files, a worktree's git", () => {
  const STATES = ['status --porcelain', 'ls-files --stage -v', 'diff --cached'];
  const answers = (dir) => STATES.map((command) => git(dir, ...command.split(' ')));
  const large = (act) => {
    const made = opened({ ...many('many', 600), staged: 'old', edited: 'old', 'gone/file': 'g', swapped: 's' });
    made.asUser(() => {
      write(made.dir, { staged: 'new', 'added/deep/file': 'a', gone: null, swapped: null, 'swapped/in': 'i' });
      git(made.dir, 'add', '-A');
      write(made.dir, { edited: 'new', untracked: 'u', swapped: null });
      write(made.dir, { swapped: 'a file again' });
      act?.(made.dir);
    });
    return made;
  };

  test("answers as the user's does, need not read the files to do so, and notices an edit", async () => {
    const { project, dir } = large();
    await using worktree = await checkout(project);
    // Unlike status, this lists each file that git would have to read.
    expect(git(worktree.dir, 'diff-files', '--name-only')).toBe('edited\nswapped/in\n');
    expect(answers(worktree.dir)).toEqual(answers(dir));
    expect(await worktree.git(['status', '--porcelain'], signal)).toBe(answers(dir)[0]);
    git(worktree.dir, 'fsck');
    write(worktree.dir, { 'many/7/7': '8' });
    expect(git(worktree.dir, 'diff', '--name-only', 'many')).toBe('many/7/7\n');
  });

  test("is made without running a filter of the user's", async () => {
    const { project, top } = large((at) => {
      git(at, 'config', 'filter.spy.clean', `touch '${at}/../ran'; cat`);
      write(at, { '.gitattributes': '* filter=spy\n' });
    });
    await using _worktree = await checkout(project);
    expect(read(top, 'ran')).toBeNull();
  });

  test.for([
    'add --intent-to-add untracked',
    'update-index --assume-unchanged edited',
    'update-index --skip-worktree edited',
    'update-index --split-index',
    'update-index --index-version 4',
  ])("answers as the user's does after their git %s", async (command) => {
    const { project, dir } = large((at) => git(at, ...command.split(' ')));
    await using worktree = await checkout(project);
    expect(answers(worktree.dir)).toEqual(answers(dir));
  });
});

test('after random edits, snapshots and landings, a capture holds exactly the files that show', async () => {
  const path = fc.array(fc.constantFrom('a', 'b', 'c'), { minLength: 1, maxLength: 3 }).map((names) => names.join('/'));
  const step = fc.tuple(fc.constantFrom('write', 'write', 'delete', 'snapshot'), path, fc.nat(9));
  const edit = (dir, [action, at, text]) => {
    const blocking = [at.slice(0, 1), at.slice(0, 3)].find((parent) =>
      fs.statSync(join(dir, parent), { throwIfNoEntry: false })?.isFile(),
    );
    write(dir, { [blocking ?? at]: null });
    if (action === 'write') write(dir, { [at]: `${text}` });
  };
  const { project, dir } = opened({ 'a/a/a': '1', 'a/b': '2', 'b/c/a': '3', 'b/c/b': '4', c: '5' });
  await fc.assert(
    fc.asyncProperty(fc.array(step, { minLength: 1, maxLength: 6 }), async (steps) => {
      let shown;
      const change = await work(project, async (worktree) => {
        for (const each of steps) {
          if (each[0] === 'snapshot') await worktree.snapshot();
          else edit(worktree.dir, each);
        }
        shown = contents(worktree.dir);
      });
      await land(project, change);
      expect(contents(dir)).toEqual(shown);
    }),
    { seed: 15, numRuns: 12, endOnFailure: true },
  );
});

describe.runIf(kind === 'overlays')('an overlay', () => {
  const baseOf = (worktree) => worktree.place.layers.at(-1);

  test('holds only what its run has changed, and shares the rest', async () => {
    const { project, dir } = opened({ '.gitignore': 'dist/\n', 'src/a': 'a', 'src/b': 'b' });
    write(dir, { 'dist/out': 'built' });
    const base = await project.snapshot();
    const [one, two] = await Promise.all([1, 2].map(() => project.checkout(base, { link: false })));
    write(one.dir, { 'src/a': 'A', 'dist/out': 'built again' });
    git(one.dir, 'commit', '-qam', 'Mine');
    expect(one.place.layers).toEqual(two.place.layers);
    expect([contents(one.place.root), fs.readdirSync(two.place.root)]).toEqual([
      { 'dist/out': 'built again', 'src/a': 'A' },
      [],
    ]);
    await one[Symbol.asyncDispose]();
    expect([contents(two.dir), git(two.dir, 'log', '--format=%s')]).toEqual([contents(dir), 'Commit\n']);
  });

  test('gets a new base once the project is far from the old one, which stays for those on it', async () => {
    const { project, dir } = opened({ a: 'a' });
    await using first = await checkout(project);
    write(dir, { a: 'near' });
    await using second = await checkout(project);
    write(dir, many('far', 1001));
    await using third = await checkout(project);
    expect([baseOf(second) === baseOf(first), baseOf(third) === baseOf(first)]).toEqual([true, false]);
    expect([contents(first.dir), contents(third.dir)]).toEqual([{ a: 'a' }, contents(dir)]);
  });

  test('leaves only its base behind, which the next process uses and freeing space deletes', async () => {
    const { project, manager, start, dir, home } = opened({ a: 'a' });
    const first = await checkout(project);
    await first[Symbol.asyncDispose]();
    await manager.sweep(new Set());
    expect(Object.values(contents(join(home, 'worktrees')))).toEqual(['a']);
    await manager[Symbol.asyncDispose]();
    const next = start();
    const second = await checkout(next.project(dir));
    expect(baseOf(second)).toBe(baseOf(first));
    await second[Symbol.asyncDispose]();
    await free(next);
    expect(contents(join(home, 'worktrees'))).toEqual({});
  });

  test('is reclaimed whole when its base and all its records are lost', async () => {
    const { project, manager, start, dir, home } = opened({ 'src/a': 'a', 'src/b': 'b', 'src/c': 'c', 'lib/d': 'd' });
    const base = await project.snapshot();
    const worktree = await checkout(project);
    write(worktree.dir, { 'src/a': 'A', 'src/b': null, lib: null });
    git(worktree.dir, 'branch', 'mine');
    await manager[Symbol.asyncDispose]();
    fs.rmSync(baseOf(worktree), { recursive: true });
    for (const file of fs.globSync(join(home, 'stores/*/slots/*/{lease,excludes}'))) fs.writeFileSync(file, '');
    write(dir, { 'src/c': 'the user went on', 'src/new': 'n' });
    const again = start().project(dir);
    await using reclaimed = await again.reclaim(worktree.id, base);
    expect(contents(reclaimed.dir)).toEqual({ 'src/a': 'A', 'src/c': 'c' });
    expect(git(reclaimed.dir, 'branch')).toBe('* main\n  mine\n');
    expect(await changed(again, base, reclaimed)).toEqual(['deleted lib/d', 'modified src/a', 'deleted src/b']);
  });

  test('never takes the files that its base has lost for deleted', async () => {
    const { project } = opened({ 'src/a': 'a', 'src/b': 'b' });
    const base = await project.snapshot();
    const worktree = await checkout(project);
    write(worktree.dir, { 'src/a': 'A' });
    write(baseOf(worktree), { 'src/b': null });
    await expect(worktree.capture([])).rejects.toThrow('The checkout that this worktree rests on has lost src/b.');
    await worktree[Symbol.asyncDispose]();
    await using reclaimed = await project.reclaim(worktree.id);
    expect(await changed(project, base, reclaimed)).toEqual(['modified src/a']);
    expect(contents(reclaimed.dir)).toEqual({ 'src/a': 'A', 'src/b': 'b' });
  });

  test('is mounted again when its sandbox has been killed', async () => {
    const { project } = opened({ 'src/a': 'a', 'src/b': 'b' });
    const base = await project.snapshot();
    await using worktree = await checkout(project);
    write(worktree.dir, { 'src/a': 'A' });
    process.kill(Number(fs.readlinkSync(worktree.root).split('/')[2]), 'SIGKILL');
    await expect.poll(() => changed(project, base, worktree).catch(String)).toEqual(['modified src/a']);
  });

  test('gives way to a plain checkout where the tree has files in a folder that is to be mounted', async () => {
    const { project, dir } = opened({ '.gitignore': 'data/\n' });
    write(dir, { 'data/big': '' });
    fs.truncateSync(join(dir, 'data/big'), 65 * 1024 ** 2);
    const { result } = await work(project, { 'data/notes.md': 'mine' });
    await using worktree = await project.checkout(result, { link: false });
    expect([worktree.place.layers, read(worktree.dir, 'data/notes.md')]).toEqual([undefined, 'mine']);
  });
});

test.runIf(kind === 'clones')('a clone shares its blocks with the base', async () => {
  const { project } = opened({ large: 'x'.repeat(1024 ** 2) });
  await using worktree = await checkout(project);
  const usage = execFileSync('btrfs', ['filesystem', 'du', '--raw', '-s', join(worktree.dir, 'large')]).toString();
  const [total, exclusive] = usage.split('\n')[1].trim().split(/\s+/).map(Number);
  expect([total, exclusive]).toEqual([1024 ** 2, 0]);
});
