import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { commit, git, lines, opened, repository, world, write } from '../../../worktrees/testing/world';
import { delegates, harness, isMain, runs, textOf, writes } from '../../testing/harness';

/** What a change takes back, where `edit` is given the worktree's folder. */
async function takenBack(project, edit, rest = {}) {
  const base = await project.snapshot();
  await using worktree = await project.checkout(base, { link: false });
  if (typeof edit === 'function') edit(worktree.dir);
  else write(worktree.dir, edit);
  const change = { base, result: (await worktree.capture([])).tree };
  const mayBeReset = typeof edit === 'function';
  return (await worktree.takenBack({ change, head: worktree.head, byAgents: [], mayBeReset, ...rest })).sort();
}

test('reversing uncommitted work is told from editing or moving it', async () => {
  const { project, dir, asUser } = opened({ edited: lines(), staged: lines(), deleted: 'old\n', clean: 'clean\n' });
  const mine = lines({ 2: 'mine', 8: 'line 8\nadded by me' });
  asUser(() => {
    write(dir, { edited: mine, staged: lines({ 5: 'staged' }), deleted: null, notes: lines({ 1: 'notes' }) });
    git(dir, 'add', 'staged');
    write(dir, { staged: lines({ 5: 'unstaged' }) });
  });
  const cases = [
    [(at) => git(at, 'stash', '-u'), ['deleted', 'edited', 'notes', 'staged']],
    [(at) => git(at, 'restore', 'staged'), ['staged']],
    [(at) => (git(at, 'restore', 'edited'), write(at, { edited: lines({ 2: 'other words' }) })), ['edited']],
    [(at) => (git(at, 'stash', '-u'), git(at, 'stash', 'pop'), write(at, { clean: null })), []],
    [{ edited: lines({ 2: 'mine', 5: 'run' }) }, ['edited']],
    [{ edited: null }, ['edited']],
    [(at) => (git(at, 'stash', '--', 'edited'), git(at, 'mv', 'edited', 'moved')), ['edited']],
    [(at) => (git(at, 'restore', 'staged'), git(at, 'mv', 'staged', 'moved')), ['staged']],
    [{ edited: null, moved: lines({ 2: 'mine' }) }, ['edited']],
    [(at) => (git(at, 'stash'), git(at, 'stash', 'pop'), git(at, 'mv', 'edited', 'moved')), []],
    [{ edited: lines({ 2: 'better', 8: 'line 8\nreworded' }), staged: lines({ 5: 'run' }), notes: 'new\n' }, []],
    [{ edited: null, 'src/edited': mine, notes: null, 'docs/notes': lines({ 1: 'moved' }) }, []],
  ];
  for (const [edit, paths] of cases) expect(await takenBack(project, edit)).toEqual(paths);
});

test('line ends and filters neither hide uncommitted work nor pass for it', async () => {
  const { dir, open } = world();
  const crlf = (text) => text.replaceAll('\n', '\r\n');
  repository(dir, {});
  git(dir, 'config', 'filter.turn.clean', 'tr a-z n-za-m');
  git(dir, 'config', 'filter.turn.smudge', 'tr a-z n-za-m');
  const files = { 'a.txt': crlf(lines()), 'b.txt': crlf(lines()), 'a.rot': lines(), 'b.rot': lines() };
  commit(dir, { '.gitattributes': '*.txt text eol=crlf\n*.rot filter=turn\n', ...files });
  write(dir, { 'a.txt': crlf(lines({ 2: 'mine' })), 'a.rot': lines({ 2: 'mine' }) });
  const project = open();
  expect(await takenBack(project, (at) => git(at, 'checkout', '--', '.'))).toEqual(['a.rot', 'a.txt']);
  const resetAndMove = (at) => (
    git(at, 'checkout', '--', '.'),
    git(at, 'mv', 'a.rot', 'c.rot'),
    git(at, 'mv', 'a.txt', 'c.txt')
  );
  expect(await takenBack(project, resetAndMove)).toEqual(['a.rot', 'a.txt']);
  expect(await takenBack(project, { 'b.txt': null, 'b.rot': null, 'a.rot': lines({ 2: 'mine', 4: 'run' }) })).toEqual(
    [],
  );
});

test("a nested repository's files are compared with its own commit, from a sub-folder too", async () => {
  const { dir, open } = world();
  repository(dir, { 'app/a': 'a\n' });
  repository(join(dir, 'app/inner'), { clean: 'clean\n', edited: lines() });
  write(dir, { 'app/inner/edited': lines({ 2: 'mine' }), top: 'mine\n' });
  const edit = { 'inner/clean': null, 'inner/edited': lines(), '../top': null };
  expect(await takenBack(open(join(dir, 'app')), edit)).toEqual(['../top', 'inner/edited']);
});

test('in a plain folder a deletion takes work back only where git made it', async () => {
  const { dir, open } = world();
  write(dir, { a: 'a\n', b: 'b\n' });
  expect(await takenBack(open(), { a: null })).toEqual([]);
  expect(await takenBack(open(), (at) => git(at, 'clean', '-fd'))).toEqual(['a', 'b']);
});

test('a subagent is warned by the command that takes work back, and can put it back as it is told', async () => {
  const putBack = ({ messages }) =>
    runs(`cp -R ${/are in (\S+),/.exec(messages.at(-1).text)[1]}/. . && echo run > new`);
  const h = await harness({
    main: [delegates([{ goal: 'careless' }, { goal: 'careful' }]), 'done'],
    careless: [runs('git stash -u'), runs('git stash list'), 'done'],
    careful: [runs('git reset --hard && git clean -fd'), putBack, 'done'],
  });
  h.write({ 'readme.md': 'mine\n', notes: 'mine\n' });
  await h.turn();
  const [first, second] = h.journal.eventsOf(h.run('careless').id).filter(({ type }) => type === 'tool_ended');
  expect(first.text).toMatch(/uncommitted work in notes.+readme\.md.+git stash pop/);
  expect(second.text).not.toContain('Warning');
  expect(h.run('careless').change.takesBack).toEqual(['notes', 'readme.md']);
  expect(h.run('careful').change).toMatchObject({ files: [{ path: 'new' }], takesBack: undefined });
});

test("what agents made is not the user's work, and the user's lines beside it still are", async () => {
  let turn = [delegates([{ goal: 'first' }]), 'done'];
  const h = await harness(
    {
      '*': (request) => (isMain(request) ? turn.shift() : 'done'),
      first: [runs(`echo made > made; printf '${lines({ 2: 'mine', 3: 'first' })}' > a`), 'done'],
      second: [runs(`rm made; printf '${lines({ 2: 'mine', 9: 'later' })}' > a`), 'done'],
      parent: [writes('draft', 'draft\n'), delegates([{ goal: 'child' }]), 'done'],
      child: [runs('rm draft'), 'done'],
      third: [writes('a', lines({ 3: 'first', 9: 'later' })), 'done'],
    },
    { files: { a: lines() }, settings: { delegation: { maxDepth: 2 } } },
  );
  h.write({ a: lines({ 2: 'mine' }) });
  await h.turn();
  h.write({ a: lines({ 2: 'mine', 3: 'first', 9: 'later' }) });
  turn = [delegates([{ goal: 'second' }, { goal: 'third' }, { goal: 'parent' }]), 'done'];
  await h.turn();
  const takesBack = (goal) => h.run(goal).change.takesBack;
  expect(['first', 'second', 'child', 'third'].map(takesBack)).toEqual([undefined, undefined, undefined, ['a']]);
});

test('work that has landed is not swept away by the git commands of a later run', async () => {
  const h = await harness({
    main: [delegates([{ goal: 'first' }]), delegates([{ goal: 'second' }]), 'done'],
    first: [writes('made', 'made'), 'done'],
    second: [runs('git stash -u'), 'done'],
  });
  await h.turn();
  expect([h.read('made'), h.run('second').change.takesBack]).toEqual(['made', ['made']]);
});

test("a conflict that is settled by dropping the user's line waits, and one that combines it lands", async () => {
  const [mine, own] = [lines({ 2: 'line 2 by me' }), lines({ 2: 'line 2 by it' })];
  const edits = (path, settled) => [
    writes(path, own),
    () => (h.write({ [path]: mine }), 'done'),
    runs(`printf '${settled}' > ${path}`),
    'done',
  ];
  const h = await harness(
    {
      main: [delegates([{ goal: 'drops' }, { goal: 'untracked' }, { goal: 'combines' }]), 'done'],
      drops: edits('a', own),
      untracked: edits('b', own),
      combines: edits('c', lines({ 2: 'line 2 by me and it' })),
    },
    { files: { a: lines(), c: lines() } },
  );
  h.write({ b: lines() });
  await h.turn();
  expect(['drops', 'untracked'].map((goal) => h.run(goal).change.takesBack)).toEqual([['a'], ['b']]);
  expect(['a', 'b', 'c'].map(h.read)).toEqual([mine, mine, lines({ 2: 'line 2 by me and it' })]);
});

test("a conflict between agents lands however it is settled, beside the user's own line", async () => {
  const edits = (word) => {
    const write = runs(`printf '${lines({ 2: word, 9: 'mine' })}' > a`);
    return [write, 'done', write, 'done'];
  };
  const h = await harness(
    { main: [delegates([{ goal: 'x' }, { goal: 'y' }]), 'done'], x: edits('x'), y: edits('y') },
    { files: { a: lines() } },
  );
  h.write({ a: lines({ 9: 'mine' }) });
  await h.turn();
  expect(h.all().map(({ landing }) => landing.state)).toEqual(['landed', 'landed']);
  expect(
    h
      .all()
      .map(({ returned }) => returned.conflict)
      .sort((a, b) => a - b),
  ).toEqual([0, 1]);
});

test('work that could not be checked is not said to take anything back', async () => {
  const leave = () => (h.machine.asUser(() => renameSync(h.dir, `${h.dir}-away`)), 'done');
  const h = await harness({ main: [delegates([{ goal: 'a' }]), 'done'], a: [runs('git stash; echo w > w'), leave] });
  await h.turn();
  h.machine.asUser(() => renameSync(`${h.dir}-away`, h.dir));
  expect(h.run('a').landing.warning).toMatch(/^It could not be checked/);
});

test('a change to the list of submodules waits, and the run is told what they are in its copy', async () => {
  const h = await harness(
    { main: [delegates([{ goal: 'a' }]), 'done'], a: [runs('rm .gitmodules'), 'done'] },
    { files: { '.gitmodules': '[submodule "lib"]\n\tpath = lib\n' } },
  );
  await h.turn();
  expect(h.run('a').landing).toMatchObject({ state: 'pending', warning: expect.stringContaining('submodule') });
  expect(textOf(h.requestsOf('a').at(-1))).toContain('submodules are plain folders');
});
