import { chmodSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { commit, git, isWindows, lines, repository, write } from '../../worktrees/testing/world';
import { never, runs, writes } from '../testing/harness';
import { committing, isDraft } from './testing/committing';

const FILES = { 'a.txt': lines(), 'b.txt': lines() };

test("each change gets a commit of only the agents' lines, and the user's staged and unstaged lines stay as they are", async () => {
  const h = await committing(FILES);
  h.write({ 'a.txt': lines({ 1: 'staged' }), 'mine.txt': 'mine\n' });
  h.git('add', 'a.txt', 'mine.txt');
  h.write({ 'a.txt': lines({ 1: 'staged', 3: 'unstaged' }), 'notes.txt': 'untracked\n' });
  await h.lands('Second line', { 'a.txt': lines({ 1: 'staged', 2: 'sub', 3: 'unstaged' }), 'new.txt': 'new\n' });
  await h.edits('Fourth line', { 'a.txt': lines({ 1: 'staged', 2: 'sub', 3: 'unstaged', 4: 'main' }) });
  const folder = h.contents();

  const { changes, files } = await h.preview();
  expect(changes.map((change) => [change.title, ...change.files.map(({ path }) => path)])).toEqual([
    ['Second line', 'a.txt', 'new.txt'],
    ['Fourth line', 'a.txt'],
  ]);
  expect(files).toMatchObject([
    { path: 'a.txt', additions: 2, deletions: 2, hasOtherLines: true },
    { path: 'new.txt', status: 'added', hasOtherLines: false },
  ]);
  const diff = await h.command('commit.diff', { includes: [], commits: changes, path: 'a.txt' });
  expect(diff).toContain(' line 1\n sub\n line 3\n-line 4\n+main\n');

  const { made, failure } = await h.commit();
  expect(failure).toBeNull();
  expect(h.git('log', '-2', '--format=%H %an %s')).toBe(
    `${made[1].commit} Ada Fourth line\n${made[0].commit} Ada Second line\n`,
  );
  expect(h.show('a.txt', 'HEAD~')).toBe(lines({ 2: 'sub' }));
  expect(h.show('a.txt')).toBe(lines({ 2: 'sub', 4: 'main' }));
  expect(h.show('a.txt', '')).toBe(lines({ 1: 'staged', 2: 'sub', 4: 'main' }));
  expect(h.status()).toEqual(['MM a.txt', 'A  mine.txt', '?? notes.txt']);
  expect(h.contents()).toEqual(folder);

  await expect(h.make({ branch: 'main', commits: [{ ...changes[0], message: 'Again' }] })).rejects.toThrow(
    'nothing to commit',
  );
  await h.main('What now?');
  expect(h.mainText()).toContain(
    `committed the work on a.txt, new.txt as ${made[0].commit.slice(0, 7)} on main: Second line`,
  );
});

test('looking at the commits writes nothing to the repository', async () => {
  const h = await committing(FILES);
  h.write({ 'a.txt': lines({ 1: 'mine' }) });
  await h.edits('Edit', { 'a.txt': lines({ 1: 'mine', 5: 'agent' }), 'new.txt': 'new\n' });
  const listing = () => [h.git('count-objects'), h.git('ls-files', '--debug')];
  const before = listing();
  expect((await h.preview()).changes).toHaveLength(1);
  expect(listing()).toEqual(before);
});

test('a message stays text, and an empty one is refused', async () => {
  const h = await committing(FILES);
  h.git('config', 'commit.cleanup', 'strip');
  h.git('config', 'commit.verbose', 'true');
  await h.edits('One', { 'a.txt': 'one\n' });
  await h.edits('Two', { 'b.txt': 'two\n', 'c.txt': 'left\n' });
  await expect(h.commitAll(' \n')).rejects.toThrow('A commit needs a message');
  const message = `--amend "it's" $(touch x) \`y\` é\n\n#12 is fixed\n-m more`;
  await h.commitAll(message, ['c.txt']);
  expect(h.git('log', '-1', '--format=%B')).toBe(`${message}\n\n`);
  expect(h.subjects()).toHaveLength(2);
  expect(h.status()).toEqual(['?? c.txt']);
  expect((await h.preview()).files.map(({ path }) => path)).toEqual(['c.txt']);
});

test('work that was undone, thrown away or committed by hand is not committed, and a reset makes it uncommitted again', async () => {
  const h = await committing({ ...FILES, 'c.txt': lines() });
  await h.lands('Undone', { 'gone.txt': 'gone\n' });
  await h.undo('Undone');
  await h.edits('Edit', {
    'a.txt': lines({ 2: 'x', 8: 'y' }),
    'b.txt': lines({ 2: 'x' }),
    'c.txt': lines({ 2: 'x', 8: 'y' }),
  });
  h.write({ 'a.txt': lines({ 2: 'x', 3: 'mine' }) });
  h.git('commit', '-qm', 'By hand', 'a.txt', 'b.txt');
  h.write({
    'a.txt': lines({ 2: 'x', 3: 'mine', 8: 'y' }),
    'b.txt': lines({ 1: 'mine', 2: 'x' }),
    'c.txt': lines({ 8: 'y, tweaked' }),
  });

  expect((await h.commit()).made).toMatchObject([{ paths: ['a.txt', 'c.txt'] }]);
  expect([h.show('a.txt'), h.show('c.txt')]).toEqual([lines({ 2: 'x', 3: 'mine', 8: 'y' }), lines({ 8: 'y' })]);
  expect(h.status()).toEqual([' M b.txt', ' M c.txt']);
  h.git('commit', '-q', '--amend', '-m', 'Reworded');
  expect(await h.preview()).toMatchObject({ changes: [], leftOut: [] });
  h.git('reset', '-q', 'HEAD~');
  expect((await h.preview()).files.map(({ path }) => path)).toEqual(['a.txt', 'c.txt']);
});

test('an undo after a commit leaves the commit, and can be committed as a revert', async () => {
  const h = await committing(FILES);
  await h.lands('Work', { 'a.txt': lines({ 5: 'agent' }), 'new.txt': 'new\n' });
  await h.commit();
  await h.undo('Work');
  expect(h.status()).toEqual([' M a.txt', ' D new.txt']);
  await h.commit();
  await h.undo('Work', { redo: true });
  await h.commit();
  expect(h.subjects()).toEqual(['Commit', 'Work', 'Revert "Work"', 'Work']);
  expect(h.status()).toEqual([]);
});

test('work that is redone after a commit by hand is offered', async () => {
  const h = await committing(FILES);
  await h.lands('First', { 'a.txt': lines({ 2: 'first' }) });
  await h.undo('First');
  await h.lands('Second', { 'a.txt': lines({ 8: 'second' }) });
  h.git('commit', '-qam', 'By hand');
  await h.undo('First', { redo: true });
  await h.commit();
  expect([h.subjects(), h.status()]).toEqual([['Commit', 'By hand', 'First'], []]);
});

test("a revert leaves out the files in which it would commit the user's lines", async () => {
  const h = await committing({ ...FILES, 'c.txt': lines() });
  h.write({ 'a.txt': lines({ 1: 'mine' }), 'b.txt': `mine\n${lines()}` });
  await h.main(
    'Work',
    runs('rm a.txt'),
    writes('b.txt', lines({ 8: 'agent' })),
    writes('c.txt', lines({ 5: 'first' })),
    writes('c.txt', lines({ 5: 'second' })),
  );
  await h.commit();
  expect(h.status()).toEqual([]);
  await h.undoTurn();
  expect((await h.preview()).leftOut).toEqual([
    { path: 'a.txt', reason: 'tangled' },
    { path: 'b.txt', reason: 'tangled' },
  ]);
  expect((await h.commit()).made).toMatchObject([{ paths: ['c.txt'] }]);
  expect(h.status()).toEqual([' M b.txt', '?? a.txt']);
});

test.skipIf(isWindows)('files that cannot be committed are named with the reason, and the rest goes in', async () => {
  const h = await committing({ ...FILES, '.gitignore': '*.log\n' });
  const library = repository(join(h.machine.top, 'library'), { 'lib.txt': 'lib\n' });
  h.git('submodule', '-q', 'add', library, 'lib');
  h.git('commit', '-qm', 'Add the library');
  h.write({ 'a.txt': lines({ 5: 'mine' }), 'mine.txt': lines(), 'make.sh': 'echo made > made.txt\n' });
  await h.edits('Edit', {
    'a.txt': lines({ 5: 'mine, reworked' }),
    'b.txt': lines({ 5: 'agent' }),
    'mine.txt': lines({ 5: 'agent' }),
    'debug.log': 'log\n',
    'lib/lib.txt': 'changed\n',
  });
  await h.main('Run', runs('sh make.sh'));
  expect((await h.preview()).leftOut).toEqual([
    { path: 'a.txt', reason: 'tangled' },
    { path: 'debug.log', reason: 'ignored' },
    { path: 'lib/lib.txt', reason: 'nested' },
    { path: 'made.txt', reason: 'unproven' },
    { path: 'mine.txt', reason: 'untracked' },
  ]);
  expect((await h.commit()).made).toMatchObject([{ paths: ['b.txt'] }]);
  expect((await h.commit({ includes: ['made.txt'] })).made).toMatchObject([{ paths: ['made.txt'] }]);
  expect(h.status()).toEqual([' M a.txt', ' M lib', '?? make.sh', '?? mine.txt']);
});

test.skipIf(isWindows)(
  "modes, links, binaries and deletions go in, and a renamed file leaves the user's lines out",
  async () => {
    const h = await committing({
      ...FILES,
      'run.sh': 'echo\n',
      'old.txt': 'old\n',
      'image.bin': 'a\0b',
      dir: 'file\n',
    });
    h.setProject('subagentTerminal', true);
    h.write({ 'a.txt': lines({ 1: 'staged' }) });
    h.git('add', 'a.txt');
    h.write({ 'a.txt': lines({ 1: 'staged', 9: 'unstaged' }) });
    chmodSync(join(h.dir, 'b.txt'), 0o755);
    const script =
      "chmod +x run.sh; ln -s run.sh link; rm old.txt dir; mkdir dir; echo x > 'dir/:é *'; printf 'c\\0d' > image.bin; mv a.txt moved.txt; echo more >> b.txt";
    await h.lands('All sorts', [runs(script)]);
    expect((await h.preview()).files.find(({ path }) => path === 'moved.txt')).toMatchObject({
      oldPath: 'a.txt',
      additions: 0,
    });
    await h.commit();
    expect(h.git('ls-tree', '-r', '-z', '--format=%(objectmode)', 'HEAD').split('\0')).toEqual([
      '100644',
      '100644',
      '100644',
      '120000',
      '100644',
      '100755',
      '',
    ]);
    expect([h.show('moved.txt'), h.show('moved.txt', ''), h.show('image.bin')]).toEqual([
      lines(),
      lines({ 1: 'staged' }),
      'c\0d',
    ]);
    expect(h.status()).toEqual([' M b.txt', 'MM moved.txt']);
    expect(h.git('diff', 'b.txt')).not.toContain('more');
  },
);

test.skipIf(isWindows)("commits hold what the user's filters and line-end settings make of the files", async () => {
  const h = await committing({ 'kept.txt': 'one\r\ntwo\r\n' });
  const crlf = (text: string) => text.replaceAll('\n', '\r\n');
  h.git('config', 'core.autocrlf', 'true');
  h.git('config', 'filter.upper.clean', 'sh ./clean.sh');
  commit(h.dir, {
    '.gitattributes': '*.up filter=upper\n*.id ident\n',
    'clean.sh': 'tr a-z A-Z\n',
    'a.txt': crlf(lines()),
    'b.up': lines(),
    'c.id': `$Id: 0123 $\n${lines()}`,
  });
  h.write({ 'a.txt': crlf(lines({ 1: 'mine' })), 'b.up': lines({ 1: 'mine' }) });
  await h.edits('Edit', {
    'a.txt': lines({ 1: 'mine', 5: 'agent' }),
    'b.up': lines({ 1: 'mine', 5: 'agent' }),
    'c.id': `$Id: 0123 $\n${lines({ 1: 'agent' })}`,
    'kept.txt': 'one\nagent\n',
  });
  expect(h.read('a.txt')).toContain('agent\r\n');
  await h.commit();
  expect(['a.txt', 'b.up', 'c.id', 'kept.txt'].map((path) => h.show(path))).toEqual([
    lines({ 5: 'agent' }),
    lines({ 5: 'agent' }).toUpperCase(),
    `$Id$\n${lines({ 1: 'agent' })}`,
    'one\r\nagent\r\n',
  ]);
  expect(h.status()).toEqual([' M a.txt', ' M b.up']);
});

test('a first commit, sha256, a project in a sub-folder, a linked worktree and a detached HEAD all work', async () => {
  const h = await committing();
  const root = repository(join(h.machine.top, 'other'), {}, '--object-format=sha256');
  write(root, { 'app/staged.txt': 'mine\n' });
  git(root, 'add', '.');
  const inner = h.chatIn(join(root, 'app'));
  await inner.edits('First', { 'one.txt': 'one\n' });
  expect((await inner.commit()).made).toMatchObject([{ branch: 'main', paths: ['one.txt'] }]);
  expect(inner.status()).toEqual(['A  app/staged.txt']);

  const dir = join(h.machine.top, 'linked');
  git(root, 'worktree', 'add', '-q', '--detach', dir);
  const linked = h.chatIn(dir);
  await linked.edits('Second', { 'app/one.txt': 'two\n' });
  expect((await linked.commit()).made).toMatchObject([{ branch: null, paths: ['app/one.txt'] }]);
  expect([linked.subjects(), linked.status(), inner.subjects()]).toEqual([['First', 'Second'], [], ['First']]);
});

test('a repository that can take no commit says why and what to do, and nothing changes', async () => {
  const h = await committing(FILES);
  await h.edits('Edit', { 'a.txt': lines({ 5: 'agent' }) });
  const { changes } = await h.preview();
  const make = (rest = {}) => h.make({ branch: 'main', commits: [{ ...changes[0], message: 'Edit' }], ...rest });
  const marks = {
    'rebase-merge': /A rebase is under way.*git rebase --abort/,
    MERGE_HEAD: /A merge is under way.*git merge --abort/,
    CHERRY_PICK_HEAD: /A cherry-pick is under way/,
    BISECT_LOG: /A bisect is under way.*git bisect reset/,
    'index.lock': /index is locked.*delete .*index\.lock/,
  };
  for (const [mark, words] of Object.entries(marks)) {
    h.write({ [`.git/${mark}`]: '' });
    await expect(make()).rejects.toThrow(words);
    h.write({ [`.git/${mark}`]: null });
  }
  h.git('config', 'user.name', '');
  await expect(make()).rejects.toThrow(/does not know who you are.*user\.email/);
  h.git('config', '--unset', 'user.name');

  h.git('branch', 'old');
  h.git('commit', '-q', '--allow-empty', '-m', 'Newer');
  h.git('switch', '-q', 'old');
  await expect(make({ branch: 'old' })).rejects.toThrow(
    'The work landed on main, and the folder is now on old. Switch back',
  );
  h.git('switch', '-q', '-c', 'feature', 'main');
  expect((await h.preview()).landedOn).toEqual({ branch: 'main', isContinued: true });
  await expect(make()).rejects.toThrow('now on feature, and no longer on main');
  expect([h.git('rev-list', '--all', '--count'), h.status()]).toEqual(['2\n', [' M a.txt']]);
  h.git('switch', '-q', 'old');
  expect((await make({ branch: 'old', anyway: true })).made).toMatchObject([{ branch: 'old' }]);
});

test('a plain folder is told to run git init, and can commit after it', async () => {
  const h = await committing();
  const dir = join(h.machine.top, 'plain');
  mkdirSync(dir);
  const plain = h.chatIn(dir);
  await plain.edits('Begin', { 'a.txt': 'a\n' });
  await expect(plain.preview()).rejects.toThrow('not in a git repository. Run "git init"');
  plain.git('init', '-q');
  await plain.commit();
  expect(plain.status()).toEqual([]);
});

test('a commit that builds on work which was left out is refused before any commit is made', async () => {
  const h = await committing(FILES);
  await h.edits('One', { 'a.txt': lines({ 5: 'one' }), 'b.txt': 'b\n' });
  await h.edits('Two', { 'a.txt': lines({ 5: 'two' }) });
  const [one, two] = (await h.preview()).changes;
  const commits = [
    { ...one, message: 'One', without: ['a.txt'] },
    { ...two, message: 'Two' },
  ];
  await expect(h.make({ branch: 'main', commits })).rejects.toThrow('a.txt builds on lines that you left out');
  expect(h.subjects()).toEqual(['Commit']);
});

test('a draft is asked with the recent subjects and the diff, is charged, and can fail or be stopped', async () => {
  const answers = ['```\nfeat: add it\n```', { status: 400, error: 'No' }, { text: 'feat', hold: never }];
  const h = await committing({ ...FILES, '.gitignore': '.env\n' }, () => answers.shift());
  h.git('commit', '-q', '--allow-empty', '-m', 'chore: tidy');
  await h.lands('Add it', { 'a.txt': lines({ 5: 'agent' }), '.env': 'KEY=hidden\n' });
  const [{ pieces }] = (await h.preview()).changes;
  const draft = () => h.command('commit.draft', { pieces, paths: ['a.txt'] });
  expect(await draft()).toBe('feat: add it');
  const { first, tools } = h.server.requests.findLast(isDraft);
  expect(first).toMatch(/chore: tidy[^]*Asked: Add it[^]*\+agent/);
  expect([first.includes('hidden'), tools]).toEqual([false, []]);
  expect(h.journal.all('charged')).toHaveLength(1);
  await expect(draft()).rejects.toThrow('No');
  const hanging = expect(draft()).rejects.toThrow(/stopped/i);
  await expect.poll(() => answers).toEqual([]);
  await h.command('commit.stop');
  await hanging;
});

test("a file goes in with the user's own lines when they ask for that, with its last change", async () => {
  const h = await committing(FILES);
  h.write({ 'a.txt': lines({ 1: 'staged' }), 'b.txt': lines({ 1: 'mine' }) });
  h.git('add', 'a.txt');
  await h.edits('One', { 'a.txt': lines({ 1: 'tangled' }), 'b.txt': lines({ 1: 'mine', 5: 'one' }) });
  await h.edits('Two', { 'b.txt': lines({ 1: 'mine', 5: 'two' }) });
  const asked = { includes: [], whole: ['a.txt', 'b.txt'] };
  const { changes, leftOut } = await h.command('commit.preview', asked);
  await h.make({ ...asked, branch: 'main', commits: changes.map(({ pieces, title }) => ({ pieces, message: title })) });
  expect([leftOut, h.show('b.txt', 'HEAD~'), h.status()]).toEqual([[], lines({ 5: 'one' }), []]);
});
