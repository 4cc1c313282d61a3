import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { gitCommand } from './git/namespaces';
import {
  checkout,
  commit,
  conflictOf,
  contents,
  git,
  isWindows,
  land,
  lines,
  opened,
  read,
  repository,
  signal,
  undo,
  work,
  world,
  write,
} from './testing/world';
import type { ProjectFolder } from './worktrees';

/** The subagent has exactly these files, none counts as its change, and its one edit is all that lands. */
async function expectRoundTrip(project: ProjectFolder, expected = contents(project.dir)) {
  const before = contents(project.dir);
  const change = await work(project, ({ dir }) => {
    expect(contents(dir)).toEqual(expected);
    write(dir, { 'added.md': 'new\n' });
  });
  expect((await project.files(change)).map(({ path }) => path)).toEqual(['added.md']);
  await land(project, change, { check: async ({ result }) => result });
  expect(contents(project.dir)).toEqual({ ...before, 'added.md': 'new\n' });
}

async function expectSameStatus(project: ProjectFolder) {
  await using worktree = await checkout(project);
  const status = git(project.dir, 'status', '--short', '--branch');
  expect(git(worktree.dir, 'status', '--short', '--branch')).toBe(status);
  expect(await worktree.git(['status', '--short', '--branch'], signal)).toBe(status);
  expect(await project.git(['status', '--short', '--branch'], signal)).toBe(status);
  expect(git(worktree.dir, 'log', '--all', '--oneline')).toBe(git(project.dir, 'log', '--all', '--oneline'));
}

test('staged, unstaged, untracked and tracked-but-ignored files are all seen, on a branch ahead of its remote', async () => {
  const { top, dir, open } = world();
  git(top, 'clone', '-q', repository(join(top, 'remote'), { 'a.txt': 'a', 'gone.txt': 'g', 'kept.log': 'k' }), dir);
  commit(dir, { '.gitignore': '*.log\n' });
  write(dir, { 'staged.txt': 's' });
  git(dir, 'add', '.');
  write(dir, { 'a.txt': 'dirty', 'gone.txt': null, 'untracked.txt': 'u', 'ignored.log': 'i' });
  const project = open();
  expect(git(dir, 'status', '-sb')).toContain('ahead 1');
  await expectSameStatus(project);
  await expectRoundTrip(project);
  expect(await project.branch()).toBe('main');
});

test('a plain folder gains no .git, and its dependencies are not copied', async () => {
  const { dir, open } = world();
  write(dir, { 'a.txt': 'a', '.gitignore': 'tmp\n', tmp: 't', 'node_modules/x/index.js': 'x' });
  await expectRoundTrip(open(), { 'a.txt': 'a', '.gitignore': 'tmp\n', tmp: 't' });
  expect(fs.existsSync(join(dir, '.git'))).toBe(false);
  expect(await open().branch()).toBeNull();
});

test.each<[string, (dir: string, top: string) => unknown]>([
  ['with no commit', (dir) => write(repository(dir, {}), { 'a.txt': 'a' })],
  [
    'with SHA-256 objects',
    (dir) => write(repository(dir, { 'a.txt': 'a' }, '--object-format=sha256'), { 'b.txt': 'b' }),
  ],
  ['with a split index', (dir) => git(repository(dir, { 'a.txt': 'a' }), 'update-index', '--split-index')],
  ['with a detached head', (dir) => git(repository(dir, { 'a.txt': 'a' }), 'checkout', '-q', '--detach')],
  [
    'with a sparse checkout',
    (dir) => git(repository(dir, { 'in/a': 'a', 'out/b': 'b' }), 'sparse-checkout', 'set', '--sparse-index', 'in'),
  ],
  [
    'that is shallow',
    (dir, top) => {
      commit(repository(join(top, 'main'), { 'a.txt': 'a' }), { 'a.txt': 'b' });
      git(top, 'clone', '-q', '--depth=1', '--no-local', 'main', dir);
    },
  ],
  [
    'that is a linked worktree',
    (dir, top) => git(repository(join(top, 'main'), { 'a.txt': 'a' }), 'worktree', 'add', '-q', dir),
  ],
])('a repository %s works', async (_name, make) => {
  const { top, dir, open, guard } = world();
  make(dir, top);
  if (fs.existsSync(join(top, 'main'))) guard(join(top, 'main'));
  const project = open();
  await expectSameStatus(project);
  await expectRoundTrip(project);
  expect(await project.git(['diff'], signal)).toContain('+++ b/added.md');
});

test("in a sub-folder of a repository, the subagent starts there and paths are the sub-folder's", async () => {
  const { dir, open, guard } = world();
  guard(repository(dir, { 'top.txt': 't', 'apps/wéb/a.txt': 'a\n' }));
  const project = open(join(dir, 'apps', 'wéb'));
  const change = await work(project, (worktree) => {
    expect([worktree.original, worktree.dir]).toEqual([dir, join(worktree.root, 'apps', 'wéb')]);
    write(worktree.dir, { 'a.txt': null, '../../top.txt': 'T' });
  });
  const { paths, applied } = await land(project, change);
  expect(paths).toEqual(['a.txt', '../../top.txt']);
  expect([contents(dir), fs.existsSync(project.dir)]).toEqual([{ 'top.txt': 'T' }, true]);
  await undo(project, applied);
  expect(await project.diff(await work(project, { 'a.txt': 'b\n' }))).toContain('+++ b/a.txt');
  await expectRoundTrip(project);
  expect(await project.git(['diff', '--', 'added.md'], signal)).toContain('+++ b/added.md');
});

test('a folder that its repository ignores is a project of its own', async () => {
  const { dir, open, guard } = world();
  guard(repository(dir, { '.gitignore': 'play/\n' }));
  write(dir, { 'play/a.txt': 'a' });
  await expectRoundTrip(open(join(dir, 'play')));
});

test("submodules, nested repositories, filters and line ends keep the user's bytes", async () => {
  const { top, dir, open, guard } = world();
  repository(dir, {
    '.gitattributes': '*.txt text eol=crlf\n*.rot filter=rot\n*.big filter=absent\n*.id ident\n',
    'x.big': 'big',
  });
  git(dir, 'config', 'filter.rot.clean', 'tr a-z n-za-m');
  git(dir, 'config', 'filter.rot.smudge', 'tr a-z n-za-m');
  git(
    dir,
    'submodule',
    '-q',
    'add',
    repository(join(top, 'lib'), { 'lib.md': 'lib', '.gitignore': 'junk\n' }),
    'vendor/lib',
  );
  commit(dir, { 'crlf.txt': 'a\r\nb\r\n', 'mixed.txt': 'a\r\nb\n', 's.rot': 'secret', 'x.id': '$Id$' });
  git(dir, 'config', 'filter.absent.process', 'no-such-program');
  git(dir, 'config', 'filter.absent.required', 'true');
  guard(repository(join(dir, 'nested'), { 'n.md': 'n' }));
  write(repository(join(dir, 'nested', 'unborn'), {}), { 'u.md': 'u' });
  write(dir, { 'broken/.git': 'gitdir: ../nowhere', 'broken/b.md': 'b', 'vendor/lib/new.md': 'new' });
  write(dir, { 'vendor/lib/junk': 'j' });
  const expected = contents(dir);
  const project = open();
  await expectRoundTrip(project);
  const edits = {
    'crlf.txt': 'a\r\nB\r\n',
    's.rot': 'public',
    'vendor/lib/lib.md': 'LIB',
    'nested/n.md': 'N',
    'x.big': 'BIG',
  };
  await land(project, await work(project, edits));
  expect(contents(dir)).toMatchObject({ ...expected, ...edits });
});

test.skipIf(isWindows)(
  'no hook, signing program or monitor runs, and a rebase under way is left as it is',
  async () => {
    const { top, dir, open, user } = world();
    repository(dir, { 'a.txt': 'a\n' });
    git(dir, 'checkout', '-qb', 'topic');
    commit(dir, { 'a.txt': 'topic\n' });
    git(dir, 'checkout', '-q', 'main');
    commit(dir, { 'a.txt': 'main\n' });
    expect(() => git(dir, 'rebase', 'topic')).toThrow();
    for (const name of ['program', 'pre-commit', 'post-index-change', 'post-checkout', 'reference-transaction']) {
      fs.writeFileSync(join(user, name), `#!/bin/sh\ntouch '${top}/ran'\nexit 1\n`, { mode: 0o755 });
    }
    const program = join(user, 'program');
    write(user, { '.gitconfig': `[core]\nhooksPath=${user}\n[commit]\ngpgSign=true\n[gpg]\nprogram=${program}\n` });
    git(dir, 'config', 'core.fsmonitor', program);
    const project = open();
    await expectRoundTrip(project);
    await using worktree = await checkout(project);
    const committing = gitCommand(['commit', '-qam', 'With no identity'], worktree.dir);
    execFileSync(committing.program, committing.args, { cwd: committing.cwd });
    expect(await project.git(['status', '--short'], signal)).toContain('UU a.txt');
    expect(read(top, 'ran')).toBeNull();
  },
);

test('the user can commit again and again while subagents run', async () => {
  const { project, dir, asUser } = opened({ 'a.txt': 'a' });
  const base = await project.snapshot();
  // A check counts only if the folder stood still for it, so this one lasts until the user has finished.
  const finished = Promise.withResolvers();
  const check = ({ result }) => finished.promise.then(() => result);
  const runs = Promise.all([
    work(project, { one: 'one' }, base).then((change) => land(project, change)),
    work(project, { two: 'two' }, base).then((change) => land(project, change, { check })),
  ]);
  const commits = 8;
  for (let count = 1; count <= commits; count++) {
    // The commit blocks this process, but not the git that the snapshot has started.
    const snapshot = project.snapshot();
    await setTimeout(count);
    asUser(() => commit(dir, { 'a.txt': `${count}` }));
    await snapshot;
  }
  finished.resolve();
  await runs;
  expect(contents(dir)).toEqual({ 'a.txt': `${commits}`, one: 'one', two: 'two' });
  expect(git(dir, 'log', '--all', '--name-only')).not.toContain('muster');
});

test("nobody sees another's stash", async () => {
  const { dir, open } = world();
  write(repository(dir, { 'a.txt': 'a' }), { 'a.txt': 'user' });
  git(dir, 'stash');
  await using one = await checkout(open());
  await using two = await checkout(open());
  write(one.dir, { 'a.txt': 'one' });
  git(one.dir, 'stash', '-m', 'by one');
  expect(git(one.dir, 'stash', 'list')).toMatch(/^.*by one\n$/);
  expect(git(two.dir, 'stash', 'list')).toBe('');
});

test('global and local excludes hold in snapshots and captures, and `include` takes a file in just once', async () => {
  const { dir, open, user } = world();
  repository(dir, { 'a.txt': 'a' });
  write(user, { '.gitconfig': '[core]\nexcludesFile = ~/ignore\n', ignore: '*.global' });
  write(dir, { '.git/info/exclude': '*.local', 'a.global': 'g', 'a.local': 'l' });
  const project = open();
  const base = await project.snapshot();
  const result = await project.snapshot({ include: ['a.local', 'missing', '../outside', '.git/HEAD'] });
  expect((await project.files({ base, result })).map(({ path }) => path)).toEqual(['a.local']);
  await using worktree = await checkout(project);
  expect(await worktree.snapshot()).toBe(base);
  write(worktree.dir, { 'b.global': 'g', 'b.local': 'l' });
  expect(await worktree.capture([])).toMatchObject({ tree: base, ignored: ['b.global', 'b.local'] });
});

test.skipIf(isWindows)('odd names and links survive, and pipes are passed over', async () => {
  const names = [
    'with space',
    '-dash',
    'new\nline',
    'tab\t"quote"',
    'back\\slash',
    '*',
    ':(top)x',
    '日本語/😀.txt',
    'HEAD',
  ];
  const { project, dir } = opened(Object.fromEntries(names.map((name) => [name, lines()])));
  fs.symlinkSync('/nowhere', join(dir, 'dangling'));
  execFileSync('mkfifo', [join(dir, 'pipe')]);
  await expectRoundTrip(project);
  const change = await work(project, Object.fromEntries(names.map((name) => [name, lines({ 9: 'agent' })])));
  expect((await project.diff(change, '*')).match(/^diff/gm)).toHaveLength(1);
  for (const name of names) write(dir, { [name]: lines({ 1: 'user' }) });
  expect((await land(project, change)).paths.sort()).toEqual(names.toSorted());
  for (const name of names) expect(read(dir, name)).toBe(lines({ 1: 'user', 9: 'agent' }));
  await conflictOf(project, await work(project, { pipe: 'a file' }));
});

test.runIf(process.platform === 'linux')('a name that is not UTF-8 survives', async () => {
  const { project, dir } = opened({ 'a.txt': 'a' });
  const named = (at: string) => Buffer.concat([Buffer.from(`${at}/caf`), Buffer.from([0xe9])]);
  fs.writeFileSync(named(dir), 'old');
  await land(project, await work(project, (worktree) => fs.appendFileSync(named(worktree.dir), ' new')));
  expect(fs.readFileSync(named(dir), 'utf8')).toBe('old new');
});

test('a snapshot sees an edit that keeps the size, within the same second, and callers share one', async () => {
  const { project, dir } = opened({ 'a.txt': '0' });
  const trees = new Set();
  for (const content of ['1', '2', '3']) {
    write(dir, { 'a.txt': content });
    for (const tree of await Promise.all(Array.from({ length: 50 }, () => project.snapshot()))) trees.add(tree);
  }
  expect(trees.size).toBe(3);
});

test("a scratch folder works when the app's home is in a repository, and that home is never snapshotted or landed in", async () => {
  const { home, dir, open } = world('project/.app');
  repository(dir, { 'a.txt': 'a' });
  const project = open();
  write(home, { 'settings.json': '{}' });
  fs.mkdirSync(join(home, 'scratch', 'one'), { recursive: true });
  const scratch = open(join(home, 'scratch', 'one'));
  await expectRoundTrip(scratch);
  await using inScratch = await checkout(scratch);
  git(inScratch.dir, 'add', '-A');
  git(inScratch.dir, 'commit', '-qm', 'Not in the outer repository');

  await using worktree = await project.checkout(await project.snapshot({ include: ['.app/settings.json'] }), {
    link: false,
  });
  expect(contents(worktree.dir)).toEqual({ 'a.txt': 'a' });
  expect(await project.git(['diff'], signal)).toBe('');
  await conflictOf(project, await work(project, { '.app/agent/new.md': 'x' }));
});

test('too much untracked data, or the home folder, is refused with the limit and the largest folders', async () => {
  const { project, dir, user, open } = opened({ 'a.txt': 'a' });
  write(dir, { 'data/set.bin': '' });
  fs.truncateSync(join(dir, 'data', 'set.bin'), 1.5 * 1024 ** 3);
  await expect(project.snapshot()).rejects.toThrow(/1 GB untracked\. Largest: data\/ \(1\.5 GB\)/);
  await project.warm(2);
  write(dir, { '.gitignore': 'data/\n' });
  await expect(project.snapshot()).resolves.toMatch(/^[0-9a-f]{40}$/);
  write(user, { 'Videos/a': 'x'.repeat(5000) });
  await expect(open(user).snapshot()).rejects.toThrow(/home folder.*250,000 files.*Largest: Videos/);
});

test('a repository of dotfiles in the home folder is not taken for the project', async () => {
  const { user, open, guard } = world();
  guard(repository(user, { '.profile': 'p' }));
  write(user, { 'notes/a.txt': 'a' });
  await using worktree = await checkout(open(join(user, 'notes')));
  expect(contents(worktree.root)).toEqual({ 'a.txt': 'a' });
});

test.skipIf(isWindows)(
  'a git that is missing or too old is named with the cure, and a later PATH is used',
  async () => {
    const { project, top, manager } = opened({ 'a.txt': 'a' });
    const path = process.env.PATH;
    vi.stubEnv('PATH', top);
    await expect(project.snapshot()).rejects.toThrow(/Git was not found.*Install git 2\.38/);
    await project.warm(1);
    expect([await project.branch(), await project.includeOffers(), await manager.recover()]).toEqual(['main', [], []]);
    fs.writeFileSync(join(top, 'git'), '#!/bin/sh\necho git version 2.30.1\n', { mode: 0o755 });
    await expect(project.snapshot()).rejects.toThrow(/2\.30 is too old.*Install git 2\.38/);
    vi.stubEnv('PATH', path);
    vi.stubEnv('GIT_INDEX_FILE', join(top, 'not-ours'));
    await expectRoundTrip(project);
  },
);

test('a project of many files, which the store packs, is checked out, changed and restored', async () => {
  const { dir, open } = world();
  const files = Object.fromEntries(Array.from({ length: 520 }, (_, index) => [`${index % 7}/${index}`, `${index}`]));
  write(dir, files);
  const project = open();
  const { applied } = await land(project, await work(project, { 3: null, 'added.md': 'new' }));
  expect(Object.keys(contents(dir))).toHaveLength(520 - 74 + 1);
  await undo(project, applied);
  expect(contents(dir)).toEqual(files);
});
