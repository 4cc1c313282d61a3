import { chmodSync, existsSync, mkdirSync, readlinkSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { commit, git, isWindows, read, repository, write } from '../../worktrees/testing/world';
import { delegates, harness, newChat, runs, textOf, writes } from '../testing/harness';
import { onBranch, stateOf } from '../testing/on-branch';
import { newPlace } from './places';
import { noteRemoval } from './removal';

const onLinux = test.skipIf(process.platform !== 'linux');

function addHook(dir: string, script: string) {
  write(dir, { '.git/hooks/post-checkout': `#!/bin/sh\n${script}\n` });
  chmodSync(join(dir, '.git/hooks/post-checkout'), 0o755);
}

test('two branches and the folder work at once, and each gets only its own work', async () => {
  const all = Promise.withResolvers<void>();
  const h = await harness((request) => {
    const goal = request.first.split('\n')[0];
    if (request.step > 0) return 'done';
    if (!goal.startsWith('write')) return delegates([{ goal: `write ${goal}` }]);
    if (h.server.requests.filter(({ first }) => first.startsWith('write')).length === 3) all.resolve();
    return { hold: all.promise, ...writes('readme.md', goal) };
  });
  const [one, two] = [await onBranch(h, 'one'), await onBranch(h, 'feature/two')];
  await Promise.all([one.turn('one'), two.turn('two'), h.turn('folder')]);
  expect([one, two, h].map((each) => each.read('readme.md'))).toEqual(['write one', 'write two', 'write folder']);
  expect([one, two].map((each) => each.git('branch', '--show-current'))).toEqual(['one', 'feature/two']);
  await one.undo('write one');
  expect([one, two].map((each) => each.read('readme.md'))).toEqual(['hello\n', 'write two']);
});

test("a branch starts with a copy of the user's uncommitted work, unless they say no, and theirs stays as it is", async () => {
  const h = await harness({}, { files: { a: 'a', b: 'b', c: 'c' } });
  h.machine.unguard();
  h.write({ a: 'edited', b: null, 'new/d': 'd', c: 'staged' });
  git(h.dir, 'add', 'c');
  const before = git(h.dir, 'status', '--short');
  const [copy, clean] = [await onBranch(h, 'copy'), await onBranch(h, 'clean', { withoutUncommitted: true })];
  expect(copy.started.copied).toEqual(['a', 'b', 'c', 'new/d']);
  expect(['a', 'b', 'c', 'new/d'].map(copy.read)).toEqual(['edited', null, 'staged', 'd']);
  expect([clean.git('status', '--short'), git(h.dir, 'status', '--short')]).toEqual(['', before]);
});

test.skipIf(isWindows)("a branch has its own copy of the user's ignored files, which never lead back", async () => {
  const files = { '.gitignore': 'node_modules\n.venv\ndist\n.env*\n*.log\n', 'pkg/index.js': '1', 'src.js': 'old' };
  const h = await harness({}, { files });
  h.write({
    'node_modules/dep/index.js': 'dep',
    '.venv/lib/site-packages/own.pth': `${h.dir}/src\n`,
    'dist/out.js': 'built',
    'logs/only.log': 'log',
    '.husky/_/.gitignore': '*',
    'private/notes': 'Only the uncommitted rule ignores this.',
    '.gitignore': `${files['.gitignore']}private\n`,
    '.env': 'TOKEN=1',
    '.env.production': 'TOKEN=2',
    '.worktreeinclude': '/.env\n',
    'src.js': 'new',
  });
  symlinkSync(join(h.dir, 'pkg'), join(h.dir, 'node_modules/absolute'));
  symlinkSync('../pkg', join(h.dir, 'node_modules/relative'));
  const b = await onBranch(h, 'b', { withoutUncommitted: true });
  expect(['dist/out.js', '.env', '.env.production'].map(b.read)).toEqual(['built', 'TOKEN=1', null]);
  expect(['logs/only.log', '.husky/_/.gitignore', 'private/notes'].map(b.read)).toEqual(['log', '*', null]);
  expect(b.read('.venv/lib/site-packages/own.pth')).toBe(`${b.dir}/src\n`);
  expect(readlinkSync(join(b.dir, 'node_modules/relative'))).toBe('../pkg');
  const timeOf = (dir: string, path: string) => statSync(join(dir, path)).mtimeMs;
  expect(timeOf(b.dir, 'pkg/index.js')).toBeCloseTo(timeOf(h.dir, 'pkg/index.js'), 1);
  expect(timeOf(b.dir, 'src.js')).toBeGreaterThan(timeOf(b.dir, 'dist/out.js'));

  const before = h.contents();
  b.write({ 'node_modules/dep/index.js': 'x', 'node_modules/absolute/index.js': 'x', 'dist/out.js': 'x' });
  expect([h.contents(), b.read('pkg/index.js')]).toEqual([before, 'x']);

  expect(await b.command('project.status')).toMatchObject({ branch: 'b', includeOffers: ['.env.production'] });
  await b.command('project.include', { paths: ['.env.production'] });
  expect([b.read('.env.production'), b.read('.worktreeinclude')]).toEqual(['TOKEN=2', h.read('.worktreeinclude')]);
});

onLinux('in a sub-folder, the main agent, a subagent and verify all have what the user has', async () => {
  const needed = 'cat ../node_modules/dep/index.js .env ../top ../../lib/lib.txt && git log --format=%s';
  const h = await harness(
    {
      main: [runs(needed), delegates([{ goal: 'a' }]), 'done'],
      a: () => (h.requestsOf('a').length > 1 ? 'done' : runs(`(${needed}; cat ${outer}/secret.key) > seen`)),
    },
    { settings: { landing: { verifyCommand: needed } } },
  );
  // As for most users, both the repository and Muster's home lie in the home folder.
  vi.stubEnv('HOME', h.machine.top);
  const outer = join(h.machine.top, 'code', 'repo');
  const files = {
    '.gitignore': '.env\n*.key\n',
    top: 'top\n',
    'app/AGENTS.md': 'Be brief.',
    'app/.worktreeinclude': '.env',
  };
  repository(outer, files);
  write(outer, {
    'node_modules/dep/index.js': 'dep\n',
    'app/.env': 'A=1\n',
    '../lib/lib.txt': 'lib\n',
    'secret.key': 'k',
  });
  const b = await onBranch(h, 'b', { project: join(outer, 'app') });
  await b.turn();
  expect(b.run('a').landing).toMatchObject({ state: 'landed', verification: { outcome: 'passed' } });
  expect([b.read('seen'), read(outer, 'app/seen')]).toEqual(['dep\nA=1\ntop\nlib\nCommit\n', null]);
  expect(textOf(h.requestsOf('main')[1])).toContain('dep\nA=1\ntop\nlib\nCommit');
  expect(h.requestsOf('main')[0].system).toContain('Be brief.');
});

test("a submodule's files are there", async () => {
  const h = await harness({});
  h.machine.unguard();
  git(h.dir, 'submodule', 'add', '-q', repository(join(h.machine.top, 'inner'), { 'inner.txt': 'inner' }), 'sub');
  commit(h.dir, {});
  const b = await onBranch(h, 'b');
  expect([b.read('sub/inner.txt'), b.git('status', '--short')]).toEqual(['inner', '']);
  b.write({ 'sub/inner.txt': 'edited' });
  expect((await b.command('branch.losses')).worktree.ignored).toEqual(['sub/inner.txt']);
});

test('bad input names its cause and its cure, and changes nothing', async () => {
  const h = await harness({});
  await onBranch(h, 'owned', { message: 'Fix the login' });
  git(h.dir, 'branch', 'fix/login');
  const refuses = async (request: object, words: RegExp) => {
    const before = stateOf(h);
    await expect(h.command('branch.start', request)).rejects.toThrow(words);
    expect([stateOf(h), h.conversation.info().branch]).toEqual([before, null]);
  };
  for (const name of ['a b', '--force', 'a..b', '@{-1}', 'HEAD', 'a.lock', 'refs/heads/x'])
    await refuses({ name }, /cannot be the name of a branch\. Use/);
  await refuses({ name: 'fix/login' }, /There is a branch fix\/login already\. Choose/);
  await refuses({ name: 'fix' }, /cannot keep fix beside the branch fix\/login/);
  git(h.dir, 'update-ref', 'refs/remotes/origin/main', 'HEAD');
  await refuses({ name: 'origin/main' }, /is the name of a remote's branch\. Choose/);
  await refuses({ name: 'owned', mayExist: true }, /belongs to the conversation “Fix the login”\. Go on there/);
  await refuses({ name: 'main', mayExist: true }, /main is checked out in .*project, .*Switch/);
  mkdirSync(join(h.dir, '.git/rebase-merge'));
  await refuses({ name: 'x' }, /A rebase is under way.*git rebase --abort/);
  h.write({ '.git/rebase-merge': null });
  addHook(h.dir, 'echo no such tool; exit 3');
  await refuses({ name: 'x' }, /post-checkout hook failed.*Fix the hook.*\nno such tool/);

  const elsewhere = (dir: string) => newChat(h.engine, dir).command('branch.start', { name: 'x' });
  await expect(elsewhere(h.machine.user)).rejects.toThrow(/not in a git repository.*git init/);
  await expect(elsewhere(repository(join(h.machine.top, 'empty'), {}))).rejects.toThrow(/no commit yet\. Make/);
});

test("a name stays text, and the user's hook runs once the dependencies are there", async () => {
  const h = await harness({});
  h.machine.unguard();
  h.write({ 'node_modules/tool': 'tool' });
  addHook(h.dir, 'cat node_modules/tool > hooked');
  const b = await onBranch(h, "$(id)&'x;é");
  expect([b.git('branch', '--show-current'), b.read('hooked')]).toEqual(["$(id)&'x;é", 'tool']);
});

test.skipIf(isWindows)('Stop during the start leaves no branch and no worktree, and a second try works', async () => {
  const h = await harness({});
  h.machine.unguard();
  const reached = join(h.machine.top, 'reached');
  addHook(h.dir, `test -e ${reached} || { touch ${reached}; sleep 600; }`);
  const before = stateOf(h);
  const starting = expect(h.command('branch.start', { name: 'b' })).rejects.toThrow(/stopped/i);
  await vi.waitUntil(() => existsSync(reached), { timeout: 40_000 });
  await h.stop();
  await starting;
  expect(stateOf(h)).toEqual(before);
  expect(await h.command('branch.start', { name: 'b' })).toMatchObject({ isNew: true });
});

test('what a crash during the start has left is removed at the next launch', async () => {
  const h = await harness({});
  h.machine.unguard();
  const before = stateOf(h);
  const place = newPlace(h.home, h.conversation.info(), h.dir, 'b');
  await noteRemoval(h.home, h.journal.conversationId, place, git(h.dir, 'rev-parse', 'HEAD').trim());
  git(h.dir, 'worktree', 'add', '-b', 'b', place.root);
  await h.engine.close();
  await h.start().recover();
  expect(stateOf(h)).toEqual(before);
});
