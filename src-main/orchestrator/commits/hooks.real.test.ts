import { execFileSync, spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { lines, read } from '../../worktrees/testing/world';
import { writes } from '../testing/harness';
import { hasUnsettledCommit } from './endings';
import { committing } from './testing/committing';

const FILES = { 'a.txt': lines(), 'b.txt': lines() };
const STAGED = '$(git diff --cached --name-only)';
const FORMAT = `perl -pi -e 's/  +/ /g' ${STAGED}`;
/** These put unstaged changes aside and bring them back, as lint-staged and pre-commit do. */
const HIDE = 'git diff -U0 > .git/aside; git checkout -q -- .';
const RESTORE = 'git apply --unidiff-zero --allow-empty .git/aside';

/** The agent's line in `a.txt` needs formatting, and the user has a line of their own there. */
async function mixed() {
  const h = await committing(FILES);
  h.write({ 'a.txt': lines({ 1: 'mine' }) });
  await h.edits('Edit', { 'a.txt': lines({ 1: 'mine', 5: 'the   agent' }) });
  return h;
}

// The hooks are scripts for a POSIX system.
describe.skipIf(process.platform === 'win32')('hooks', () => {
  test('each hook runs once, in the project, and what it does to the message and to clean files goes in', async () => {
    const h = await committing(FILES);
    for (const name of ['prepare-commit-msg', 'post-commit']) h.hook(name, `echo ${name} >> .git/ran`);
    h.hook('pre-commit', `echo pre-commit ${STAGED} >> .git/ran; ${FORMAT}; git add ${STAGED}`);
    h.hook('commit-msg', 'printf "\\nTicket: 7\\n" >> "$1"');
    h.write({ 'b.txt': 'staged\n' });
    h.git('add', 'b.txt');
    await h.edits('Edit', { 'a.txt': lines({ 5: 'the   agent' }) });
    expect((await h.commit()).made).toMatchObject([{ subject: 'Edit', changedByHook: ['a.txt'] }]);
    expect(h.read('.git/ran')).toBe('pre-commit a.txt\nprepare-commit-msg\npost-commit\n');
    expect(h.git('log', '-1', '--format=%b')).toContain('Ticket: 7');
    expect([h.show('a.txt'), h.status()]).toEqual([lines({ 5: 'the agent' }), ['M  b.txt']]);
    expect((await h.preview()).changes).toEqual([]);
  });

  test("a hook that puts the user's lines aside while it reformats is let through", async () => {
    const h = await mixed();
    h.hook('pre-commit', `${HIDE}; ${FORMAT}; git add ${STAGED}; ${RESTORE}`);
    expect(await h.commit()).toMatchObject({ failure: null, made: [{ changedByHook: ['a.txt'] }] });
    expect([h.show('a.txt'), h.read('a.txt')]).toEqual([
      lines({ 5: 'the agent' }),
      lines({ 1: 'mine', 5: 'the agent' }),
    ]);
    expect(h.status()).toEqual([' M a.txt']);
  });

  test("a hook that stages the user's lines or files stops the commit before it is made", async () => {
    const h = await mixed();
    h.write({ 'sécret.txt': 'mine\n' });
    h.hook('post-commit', 'touch .git/pushed');
    const hooks = { 'git add a.txt': 'a.txt', 'git add s*': 'sécret.txt', [`${FORMAT}; git add -u`]: 'a.txt' };
    for (const [hook, path] of Object.entries(hooks)) {
      h.hook('pre-commit', hook);
      const { made, failure } = await h.commit();
      expect([made, failure.cause]).toEqual([[], 'other_lines']);
      expect(failure.message).toContain(`in ${path}, so`);
    }
    expect([h.subjects(), h.git('diff', '--cached'), h.read('.git/pushed')]).toEqual([['Commit'], '', null]);
  });

  test('what a failing hook has reformatted is part of the next try', async () => {
    const h = await mixed();
    h.hook('pre-commit', `${HIDE}; ${FORMAT}; git diff --quiet; same=$?; ${RESTORE}; exit $same`);
    expect((await h.commit()).failure.message).toContain('The hook rewrote a.txt');
    expect(await h.commit()).toMatchObject({ failure: null, made: [{ subject: 'Edit' }] });
    expect([h.show('a.txt'), h.status()]).toEqual([lines({ 5: 'the agent' }), [' M a.txt']]);
  });

  test("an edit that is made while a failing hook runs is not taken for the hook's", async () => {
    const h = await mixed();
    h.hook('pre-commit', 'echo typed meanwhile >> a.txt; exit 1');
    await h.commit();
    expect(await h.preview()).toMatchObject({ files: [{ additions: 1 }], leftOut: [{ reason: 'unproven' }] });
  });

  test("when the second of three commits is refused the first stands, and the agent's fix joins the second", async () => {
    const h = await committing(FILES);
    h.hook(
      'pre-commit',
      'if git diff --cached | grep "^+.*TODO"; then printf "\\033[31mNo TODOs\\033[0m" >&2; exit 1; fi',
    );
    await expect(h.command('commit.handOver')).rejects.toThrow('nothing to hand over');
    await h.edits('One', { 'one.txt': 'one\n' });
    await h.lands('Two', { 'two.txt': 'TODO\n' });
    await h.edits('Three', { 'three.txt': 'three\n' });
    const { made, failure } = await h.commit();
    expect(made).toMatchObject([{ subject: 'One' }]);
    expect(failure).toMatchObject({ cause: 'hook', output: '+TODO\nNo TODOs' });
    expect(failure.message).toContain('pre-commit hook');
    expect(h.status()).toEqual(['?? three.txt', '?? two.txt']);

    h.willDo(writes('two.txt', 'two\n'));
    await h.finish('commit.handOver');
    expect(h.mainText()).toMatch(/refused the commit "Two"[^]*No TODOs/);
    await h.commit();
    expect([h.subjects(), h.status()]).toEqual([['Commit', 'One', 'Two', 'Three'], []]);
  });

  test('a commit-msg hook that refuses is named', async () => {
    const h = await mixed();
    h.hook('commit-msg', 'echo Needs a ticket; exit 1');
    expect((await h.commit()).failure).toMatchObject({
      output: 'Needs a ticket',
      message: expect.stringContaining('commit-msg hook'),
    });
  });

  test.each([
    ['lets it bring the lines back', `trap '${RESTORE}; exit 1' INT`, true],
    ['kills it if it will not end, and keeps a copy of the lines that it had put aside', "trap '' INT", false],
  ])('Stop ends a hook that hangs: it %s', async (_, trap, isRestored) => {
    const h = await mixed();
    const before = h.read('a.txt');
    h.hook('pre-commit', `${trap}; ${HIDE}; echo $$ > .git/pid; while :; do sleep 0.1; done`);
    const making = h.commit();
    await expect.poll(() => h.read('.git/pid')).toMatch(/\n/);
    await expect(
      h.make({ branch: 'main', commits: [{ pieces: [{ id: 'x', paths: [] }], message: 'x' }] }),
    ).rejects.toThrow('under way');
    await (isRestored ? h.command('commit.stop') : h.stop());
    const { made, failure } = await making;
    expect([made, failure.cause, h.subjects()]).toEqual([[], 'stopped', ['Commit']]);
    await expect
      .poll(() => spawnSync('ps', ['-o', 'stat=', '-p', h.read('.git/pid').trim()]).stdout.toString())
      .toMatch(/^(Z|$)/);
    expect(read(/kept in (.*)\.$/.exec(failure.message)?.[1] ?? h.dir, 'a.txt')).toBe(before);
    expect(h.read('a.txt') === before).toBe(isRestored);
    expect(readdirSync(join(h.home, 'commits'))).toEqual([]);
  });

  test('an index that gets locked during the commit is brought up to it at the next look', async () => {
    const h = await mixed();
    h.hook('post-commit', 'touch .git/index.lock');
    expect(await h.commit()).toMatchObject({ made: [{}], failure: { message: expect.stringContaining('was locked') } });
    h.write({ '.git/index.lock': null });
    expect((await h.preview()).changes).toEqual([]);
    expect([h.status(), h.journal.all('committed').length]).toEqual([[' M a.txt'], 1]);
  });

  test('the files of a commit that was never settled go with its conversation', async () => {
    const h = await mixed();
    h.hook('post-commit', 'touch .git/index.lock');
    await h.commit();
    expect(hasUnsettledCommit(h.journal)).toBe(true);
    await h.command('archive.delete', {});
    await expect.poll(() => hasUnsettledCommit(h.journal), { timeout: 20_000 }).toBe(false);
  });

  test("a commit is signed with the user's key, and a key that does not work is named as the cause", async () => {
    const h = await mixed();
    const key = join(h.machine.user, 'key');
    const config = {
      'gpg.format': 'ssh',
      'commit.gpgSign': 'true',
      'user.signingKey': key,
      'gpg.ssh.allowedSignersFile': join(h.dir, '.git/signers'),
    };
    for (const [name, value] of Object.entries(config)) h.git('config', name, value);
    expect(await h.commit()).toMatchObject({
      made: [],
      failure: { cause: 'signing', output: expect.stringContaining(key) },
    });
    expect([h.subjects(), h.status()]).toEqual([['Commit'], [' M a.txt']]);
    execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', key]);
    h.write({ '.git/signers': `ada@example.com ${read(h.machine.user, 'key.pub')}` });
    await h.commit();
    expect(h.git('log', '-1', '--format=%G? %GS')).toBe('G ada@example.com\n');
  });
});
