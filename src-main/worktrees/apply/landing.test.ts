import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import {
  checkout,
  conflictOf,
  contents,
  git,
  isWindows,
  land,
  lines,
  opened,
  read,
  tryLand,
  tryUndo,
  undo,
  work,
  write,
} from '../testing/world';

test("edits to other lines both survive, and undo keeps the user's", async () => {
  const { project, dir } = opened({ 'a.txt': lines(), 'old.txt': 'old' });
  const change = await work(project, { 'a.txt': lines({ 9: 'agent' }), 'new/b.txt': 'b\n', 'old.txt': null });
  expect(await project.files(change)).toEqual([
    { path: 'a.txt', status: 'modified', additions: 1, deletions: 1, binary: false },
    { path: 'new/b.txt', status: 'added', additions: 1, deletions: 0, binary: false },
    { path: 'old.txt', status: 'deleted', additions: 0, deletions: 1, binary: false },
  ]);
  expect(await project.diff(change, 'a.txt')).toMatch(/^diff --git a\/a.txt[^]*\+agent\n$/);
  write(dir, { 'a.txt': lines({ 1: 'user' }) });
  const { applied, paths } = await land(project, change);
  expect(paths).toEqual(['a.txt', 'new/b.txt', 'old.txt']);
  expect(contents(dir)).toEqual({ 'a.txt': lines({ 1: 'user', 9: 'agent' }), 'new/b.txt': 'b\n' });
  write(dir, { 'a.txt': lines({ 1: 'user', 5: 'later', 9: 'agent' }) });
  await undo(project, applied);
  expect(contents(dir)).toEqual({ 'a.txt': lines({ 1: 'user', 5: 'later' }), 'old.txt': 'old' });
  expect(fs.readdirSync(dir).sort()).toEqual(['.git', 'a.txt', 'old.txt']);
});

test('a second delegation starts from the landed state, and several landings are undone as one', async () => {
  const { project, dir } = opened({ 'a.txt': lines() });
  const first = await land(project, await work(project, { 'a.txt': lines({ 2: 'one' }) }));
  const change = await work(project, (worktree) =>
    write(worktree.dir, { 'a.txt': read(worktree.dir, 'a.txt')!.replace('one', 'two') }),
  );
  const second = await land(project, change);
  expect(read(dir, 'a.txt')).toBe(lines({ 2: 'two' }));
  await undo(project, first.applied, second.applied);
  expect(contents(dir)).toEqual({ 'a.txt': lines() });
});

test('edits to the same lines are a conflict that lands nothing until the author resolves it', async () => {
  const { project, dir } = opened({ 'a.txt': lines() });
  const change = await work(project, { 'a.txt': lines({ 5: 'agent' }), 'b.txt': 'b' });
  write(dir, { 'a.txt': lines({ 5: 'user' }) });
  const { paths, rework } = await conflictOf(project, change);
  expect(paths).toEqual(['a.txt']);
  expect(await project.unresolved(rework!, rework!.result, paths)).toEqual(paths);

  const half = await work(
    project,
    (worktree) => fs.appendFileSync(join(worktree.dir, 'a.txt'), 'more\n'),
    rework!.result,
  );
  expect(await project.unresolved(rework!, half.result, paths)).toEqual(paths);
  expect((await conflictOf(project, { base: rework!.base, result: half.result })).paths).toEqual(paths);
  expect(contents(dir)).toEqual({ 'a.txt': lines({ 5: 'user' }) });

  const { result } = await work(project, { 'a.txt': lines({ 5: 'both' }) }, rework!.result);
  expect(await project.unresolved(rework!, result, paths)).toEqual([]);
  await land(project, { base: rework!.base, result });
  expect(contents(dir)).toEqual({ 'a.txt': lines({ 5: 'both' }), 'b.txt': 'b' });
});

test.each([
  ['ours', { 'a.txt': lines({ 1: 'mine', 5: 'user', 9: 'more' }), image: '\0user', 'thing/in': 'user' }],
  ['theirs', { 'a.txt': lines({ 1: 'mine', 5: 'agent', 9: 'more' }), image: '\0agent', thing: 'agent', gone: 'agent' }],
] as const)('taking %s settles every kind of conflict, and keeps the lines that merge', async (side, expected) => {
  const { project, dir } = opened({ 'a.txt': lines(), image: '\0', gone: 'old' });
  const change = await work(project, {
    'a.txt': lines({ 5: 'agent', 9: 'more' }),
    image: '\0agent',
    gone: 'agent',
    thing: 'agent',
  });
  write(dir, { 'a.txt': lines({ 1: 'mine', 5: 'user' }), image: '\0user', gone: null, 'thing/in': 'user' });
  const { paths, rework } = await conflictOf(project, change);
  expect(paths).toEqual(['a.txt', 'gone', 'image', 'thing']);
  expect(await project.unresolved(rework!, rework!.result, paths)).toEqual(paths);
  await land(project, change, { side });
  expect(contents(dir)).toEqual(expected);
});

test('work still lands after the user renames, deletes, collects garbage and moves the project', async () => {
  const { project, dir, top, manager, open, asUser } = opened({ 'a.txt': lines(), 'b.txt': 'b' });
  const change = await work(project, { 'a.txt': lines({ 9: 'agent' }) });
  const moved = join(top, 'moved');
  asUser(() => {
    git(dir, 'mv', 'a.txt', 'renamed.txt');
    git(dir, 'rm', '-q', 'b.txt');
    git(dir, 'commit', '-q', '--amend', '-m', 'Again');
    git(dir, 'reflog', 'expire', '--expire=now', '--all');
    git(dir, 'gc', '-q', '--prune=now');
    fs.renameSync(dir, moved);
  });
  await expect(tryLand(project, change)).rejects.toThrow(/is gone/);
  await manager.moved(dir, moved);
  await land(open(moved), change);
  expect(contents(moved)).toEqual({ 'renamed.txt': lines({ 9: 'agent' }) });
});

test('an ignored file that a tool wrote lands, survives later runs, and is undone', async () => {
  const { project, dir } = opened({ '.gitignore': 'out/\n' });
  const change = await work(project, { 'out/report.md': lines() });
  const first = await land(project, change, { check: async ({ result }) => result });
  await land(project, await work(project, { 'other.txt': 'x' }), { check: async ({ result }) => result });
  expect(read(dir, 'out/report.md')).toBe(lines());

  const idle = await work(project, () => {}, change.result);
  expect(idle.result).toBe(change.result);
  const resumed = await work(
    project,
    (worktree) => write(worktree.dir, { 'out/report.md': lines({ 1: 'again' }) }),
    change.result,
  );
  write(dir, { 'out/report.md': lines({ 9: 'user' }) });
  const second = await land(project, resumed);
  expect(read(dir, 'out/report.md')).toBe(lines({ 1: 'again', 9: 'user' }));
  write(dir, { 'out/report.md': lines({ 1: 'again' }) });
  await undo(project, first.applied, second.applied);
  expect(Object.keys(contents(dir))).toEqual(['.gitignore', 'other.txt']);
});

test.each([
  ['an ignored file', { 'x.log': 'agent' }, { 'x.log': 'user' }],
  ['an ignored file in a folder that becomes a file', { pkg: 'agent' }, { 'pkg/x.log': 'user' }],
  ['an ignored file where a folder is needed', { 'x.log/in': 'agent' }, { 'x.log': 'user' }],
])('%s is never overwritten, even for "theirs"', async (_name, agent, user) => {
  const { project, dir } = opened({ '.gitignore': '*.log\n', 'a.txt': 'a' });
  const change = await work(project, { 'a.txt': 'changed', ...agent });
  write(dir, user);
  const before = contents(dir);
  expect(await conflictOf(project, change, { side: 'theirs' })).toMatchObject({
    paths: Object.keys(agent),
    rework: null,
  });
  expect(contents(dir)).toEqual(before);
});

test("an ignored file that is already the same is no conflict, and stays the user's", async () => {
  const { project, dir } = opened({ '.gitignore': '*.log\n' });
  const change = await work(project, { 'x.log': 'same', 'a.txt': 'a' });
  write(dir, { 'x.log': 'same' });
  await undo(project, (await land(project, change)).applied);
  expect(contents(dir)).toEqual({ '.gitignore': '*.log\n', 'x.log': 'same' });
});

test.skipIf(isWindows)('a landing never writes through a link', async () => {
  const { project, dir, top } = opened({ '.gitignore': 'out\n' });
  const change = await work(project, { 'out/x': 'agent' });
  write(top, { 'outside/keep': 'k' });
  fs.symlinkSync(join(top, 'outside'), join(dir, 'out'));
  await conflictOf(project, change);
  expect(contents(join(top, 'outside'))).toEqual({ keep: 'k' });
});

test.skipIf(isWindows)('links, files and folders can replace one another, and permissions are kept', async () => {
  const { project, dir } = opened({
    file: 'f',
    'folder/deep/in': 'i',
    'linked/in': 'l',
    secret: 's',
    key: 'k',
    run: 'r',
    Case: 'c',
  });
  for (const name of ['secret', 'key']) fs.chmodSync(join(dir, name), 0o600);
  fs.chmodSync(join(dir, 'run'), 0o640);
  fs.symlinkSync('nowhere', join(dir, 'link'));
  const before = contents(dir);
  const modes = (...names: string[]) => names.map((name) => fs.statSync(join(dir, name)).mode & 0o777);
  const change = await work(project, ({ dir: at }) => {
    write(at, { file: null, folder: null, linked: null, link: null, key: null });
    write(at, { 'file/in': 'F', folder: 'D', link: 'L', secret: 'S' });
    fs.symlinkSync('file', join(at, 'linked'));
    fs.chmodSync(join(at, 'run'), 0o755);
    fs.renameSync(join(at, 'Case'), join(at, 'case'));
  });
  const { applied } = await land(project, change);
  expect(contents(dir)).toEqual({
    'file/in': 'F',
    folder: 'D',
    link: 'L',
    linked: '-> file',
    secret: 'S',
    run: 'r',
    case: 'c',
  });
  expect(modes('secret', 'run')).toEqual([0o600, 0o750]);
  expect(await project.snapshot()).toBe(change.result);
  await undo(project, applied);
  expect(contents(dir)).toEqual(before);
  expect(modes('secret', 'key', 'run')).toEqual([0o600, 0o600, 0o640]);
});

test('large and empty files land byte for byte', async () => {
  const { project, dir } = opened({ 'a.txt': 'a' });
  const large = Buffer.from(Array.from({ length: 700_001 }, (_, index) => (index * index) % 251));
  await land(project, await work(project, { 'a.txt': '', large, 'z.txt': '\n' }));
  expect(fs.readFileSync(join(dir, 'large')).equals(large)).toBe(true);
  expect([read(dir, 'a.txt'), read(dir, 'z.txt')]).toEqual(['', '\n']);
});

test('a check sees the merged folder and can refuse it; an edit made during the check is merged again', async () => {
  const { project, dir } = opened({ 'a.txt': lines() });
  const change = await work(project, { 'a.txt': lines({ 9: 'agent' }) });
  write(dir, { 'user.txt': 'u' });
  const refused = await tryLand(project, change, { check: async () => null });
  expect(refused).toMatchObject({ kind: 'refused', merged: { base: await project.snapshot() } });
  const seen: unknown[] = [];
  await land(project, change, {
    async check({ result }) {
      await using worktree = await project.checkout(result, { link: false });
      seen.push(contents(worktree.dir));
      write(dir, { 'a.txt': lines({ 1: 'user' }) });
      return result;
    },
  });
  expect(seen).toEqual([{ 'a.txt': lines({ 9: 'agent' }), 'user.txt': 'u' }, contents(dir)]);
  expect(read(dir, 'a.txt')).toBe(lines({ 1: 'user', 9: 'agent' }));
});

test('an abort lands nothing, in the queue or at its head', async () => {
  const { project, dir } = opened({ 'a.txt': 'a' });
  const change = await work(project, { 'a.txt': 'agent' });
  const [head, queued] = [new AbortController(), new AbortController()];
  const check = async () => {
    const second = tryLand(project, change, { signal: queued.signal });
    queued.abort(new Error('queued'));
    await expect(second).rejects.toThrow('queued');
    head.abort(new Error('head'));
    return change.result;
  };
  await expect(tryLand(project, change, { signal: head.signal, check })).rejects.toThrow('head');
  expect(contents(dir)).toEqual({ 'a.txt': 'a' });
  await land(project, change);
});

test("a nested run lands in its parent's worktree, and becomes part of the parent's work", async () => {
  const { project, dir } = opened({ '.gitignore': '*.log\n', 'a.txt': lines() });
  const base = await project.snapshot();
  await using parent = await checkout(project);
  const child = await work(project, { 'a.txt': lines({ 9: 'child' }), 'child.log': 'c' }, await parent.snapshot());
  write(parent.dir, { 'a.txt': lines({ 1: 'parent' }) });
  await land(parent, child);
  expect(read(dir, 'a.txt')).toBe(lines());
  await land(project, { base, result: (await parent.capture([])).tree });
  expect(contents(dir)).toMatchObject({ 'a.txt': lines({ 1: 'parent', 9: 'child' }), 'child.log': 'c' });
});

test('recorded edits are undone, ignored files too, unless the user has changed the same lines', async () => {
  const { project, dir } = opened({ '.gitignore': '.env\n', 'a.txt': lines(), 'b.txt': 'b' });
  write(dir, { '.env': 'old' });
  const paths = ['a.txt', '.env', 'new/c.txt'];
  const base = await project.record(paths);
  write(dir, { 'a.txt': lines({ 1: 'agent' }), '.env': 'new', 'new/c.txt': 'c' });
  const change = { base, result: await project.record(paths) };
  write(dir, { 'a.txt': lines({ 1: 'user' }) });
  expect(await tryUndo(project, change)).toMatchObject({ kind: 'overlap', paths: ['a.txt'] });
  write(dir, { 'a.txt': lines({ 1: 'agent', 9: 'user' }) });
  await undo(project, change);
  expect(contents(dir)).toEqual({ '.gitignore': '.env\n', '.env': 'old', 'a.txt': lines({ 9: 'user' }), 'b.txt': 'b' });
});

test('changes merge onto a tree without touching the folder', async () => {
  const { project, dir } = opened({ 'a.txt': lines() });
  const [one, two, clash] = await Promise.all(
    [{ 1: 'one' }, { 9: 'two' }, { 1: 'clash' }].map((edit) => work(project, { 'a.txt': lines(edit) })),
  );
  const { tree, conflicts } = await project.merge(one!.result, two!);
  await using worktree = await project.checkout(tree, { link: false });
  expect([conflicts, read(worktree.dir, 'a.txt'), read(dir, 'a.txt')]).toEqual([
    [],
    lines({ 1: 'one', 9: 'two' }),
    lines(),
  ]);
  expect((await project.merge(tree, clash!)).conflicts).toEqual(['a.txt']);
});
