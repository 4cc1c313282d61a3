import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { expect, test, vi } from 'vitest';
import { commit, git, isWindows, lines, write } from '../../../worktrees/testing/world';
import { heldWorktree } from '../../conversation/recovery';
import { diskUsage, freeDisk } from '../../projects/disk';
import { call, delegates, drive, harness, never, newChat, runs, textOf, writes } from '../../testing/harness';

const one = [delegates([{ goal: 'a' }]), 'done'];
const resume = (h) => h.resume('a');
const lastResult = (h) => h.journal.eventsOf(h.run('a').id).findLast(({ type }) => type === 'tool_ended').text;

/** Hangs the first time that it is asked, and gives the answer after that. */
function afterAPause(answer) {
  let asked = 0;
  return () => (asked++ === 0 ? { hold: never } : answer);
}

/** Leaves the home as a killed process would: the log stops, and the run's worktree is still leased. */
async function crash(h) {
  h.journal.fail(new Error('Killed.'));
  await h.engine.close();
  rmSync(join(h.home, 'unsaved'), { recursive: true, force: true });
}

async function relaunch(h) {
  const engine = h.start();
  const told = [];
  engine.onChange((problem) => problem && told.push(problem.message));
  await engine.recover();
  return { ...drive(engine, h.conversation.info().id), engine, told };
}

test.skipIf(isWindows)(
  'a stash, a side branch and a half-done merge outlast a crash and the freeing of space',
  async () => {
    const before = [
      'git switch -qc side && echo side > f && git commit -qam side && git switch -q main',
      'echo stashed > g && git stash -uq && echo main > f && git commit -qam main && git merge side',
    ];
    const h = await harness(
      {
        main: one,
        a: [
          runs(before.join(' && ')),
          afterAPause(runs('git merge --abort && git switch -q side && git stash pop')),
          'done',
        ],
      },
      { files: { f: 'old\n' } },
    );
    await h.send();
    await h.requested('a', 1);
    await crash(h);
    const first = await relaunch(h);
    expect(first.run('a').notes.join(' ')).toMatch(/in a git stash and on the git branch side.+middle of a git merge/);
    await first.engine.close();
    const next = await relaunch(h);
    await freeDisk(next.engine, false);
    await resume(next);
    expect(h.contents()).toEqual({ f: 'side\n', g: 'stashed\n' });
    expect(next.run('a').notes).toEqual([expect.stringContaining('on the git branch main')]);
  },
);

test.skipIf(isWindows)("a follow-up finds its stash, on the user's new commit", async () => {
  const h = await harness({
    main: one,
    a: [
      runs('echo later > later && git stash -uq && echo now > now'),
      'done',
      runs('git stash pop -q; git status -s'),
      'done',
    ],
  });
  await h.turn();
  expect(h.mainText()).toContain('It left work in a git stash');
  h.machine.asUser(() => commit(h.dir, {}));
  await h.message('a', 'And the rest.');
  expect(lastResult(h).match(/^.. \w+$/gm)).toEqual(['?? later']);
  expect([h.read('later'), h.run('a').notes]).toEqual(['later\n', []]);
});

test.skipIf(isWindows)("a stash and a side branch outlast the pruning of the user's commit", async () => {
  const before = [
    'git switch -qc side && echo side > f && git commit -qam side && git switch -q main',
    "echo stashed > g && printf 'a\\0b' > binary && git stash -uq && echo now > now",
  ];
  const after = 'git log --all --format=%s && git apply .git/left-work/* && rm -r .git/left-work';
  const h = await harness(
    { main: one, a: [runs(before.join(' && ')), afterAPause('Not yet.'), runs(after), 'done'] },
    { files: { f: 'old\n', g: 'old\n' } },
  );
  await h.send();
  await h.requested('a', 1);
  await h.stop();
  h.machine.asUser(() => {
    git(h.dir, 'commit', '--amend', '-m', 'Reworded');
    git(h.dir, 'reflog', 'expire', '--expire=now', '--all');
    git(h.dir, 'gc', '--prune=now');
  });

  await resume(h);
  expect(h.contents()).toEqual({ f: 'old\n', g: 'old\n', now: 'now\n' });
  expect(h.run('a').notes).toEqual([expect.stringContaining('It left work in .git/left-work')]);
  expect(JSON.stringify(h.journal.eventsOf(h.run('a').id))).toContain('side commits are patches in .git/left-work/');

  await h.message('a', 'And the rest.');
  expect(lastResult(h)).toContain('Reworded');
  expect(h.contents()).toEqual({ f: 'side\n', g: 'stashed\n', binary: 'a\0b', now: 'now\n' });
  expect(h.run('a').notes).toEqual([]);
});

test.skipIf(isWindows)(
  'a file that is too large fails the run, the rest can land, and Resume has the worktree',
  async () => {
    const huge = 'dd if=/dev/null of=out.bin bs=1048576 seek=1100';
    const h = await harness({
      main: one,
      a: [runs(`echo one > real; ${huge}`), 'done', runs('rm out.bin && echo two > real'), 'done'],
    });
    await h.turn();
    expect(h.run('a')).toMatchObject({ state: 'failed', summary: 'done', change: { files: [{ path: 'real' }] } });
    expect(h.run('a').reason).toMatch(/out\.bin is too large.+Resume it/);
    await h.land(['a']);
    await h.engine.close();
    const next = await relaunch(h);
    expect(heldWorktree(next.journal, next.run('a').id)).toBeDefined();
    await resume(next);
    expect(next.run('a')).toMatchObject({ state: 'completed', notes: [], landing: { state: 'landed' } });
    expect([h.read('real'), heldWorktree(next.journal, next.run('a').id)]).toEqual(['two\n', undefined]);
  },
);

async function crashedWithWork() {
  const h = await harness({ main: one, a: [writes('work', 'work\n'), { hold: never }] });
  await h.send();
  await h.requested('a', 1);
  return h;
}

test('work outlasts launches with no git, which say why it is not saved, and is saved by the first that has it', async () => {
  const h = await crashedWithWork();
  await crash(h);
  const { PATH } = process.env;
  vi.stubEnv('PATH', h.machine.user);
  for (let launches = 0; launches < 2; launches++) {
    const broken = await relaunch(h);
    expect(broken.run('a')).toMatchObject({ state: 'aborted', notes: [expect.stringMatching(/not saved yet: Git/)] });
    expect(broken.conversation.info().status).toBe('review');
    await broken.engine.close();
  }
  vi.stubEnv('PATH', PATH);
  const mended = await relaunch(h);
  expect(mended.run('a').notes).toEqual([]);
  await mended.land(['a']);
  expect(h.read('work')).toBe('work\n');
});

test('unreadable events and journals affect only their own conversation, which keeps its worktree and can be deleted', async () => {
  const h = await crashedWithWork();
  const other = newChat(h.engine, h.dir);
  await other.send();
  await other.until(() => other.run('a')?.evidence.written.length);
  const folder = h.conversation.workspaces.get(h.run('a').id).dir;
  other.journal.fail(new Error('Killed.'));
  await crash(h);
  {
    using database = new DatabaseSync(join(h.home, 'muster.db'));
    const bodies = {
      worktree_taken: '{"type":"worktree_t',
      reply: '{"type":"novel"}',
      tool_started: '{"type":"reply"}',
    };
    for (const [type, body] of Object.entries(bodies))
      database.prepare('UPDATE events SET body = ? WHERE seq = ?').run(body, h.journal.all(type).at(-1).seq);
  }
  for (const name of ['0.open', '0.landed']) writeFileSync(join(h.home, 'stores', 'journal', name), '');
  vi.spyOn(console, 'error').mockImplementation(() => {});

  const first = await relaunch(h);
  expect(first.told).toEqual([expect.stringMatching(/"go".+cannot be read/)]);
  expect(first.journal.all('warning')).toHaveLength(3);
  await first.engine.close();
  const { engine, run } = await relaunch(h);
  expect([run('a').state, existsSync(join(folder, 'work'))]).toEqual(['aborted', true]);
  expect(drive(engine, other.conversation.info().id).run('a').change.files).toMatchObject([{ path: 'work' }]);
  expect(engine.services.log.conversationOfRun(other.run('a').id)).toBe(other.conversation.info().id);
  await engine.delete(h.conversation.info().id);
  await Promise.all([engine.recover(), engine.housekeeping.round()]);
  expect(existsSync(join(folder, 'work'))).toBe(false);
});

test.each(['stop', 'crash'])(
  'an author gets the merged state back, with what it had resolved, after a %s',
  async (how) => {
    const mine = { a: lines({ 1: 'user' }), b: lines({ 1: 'user' }) };
    const h = await harness(
      {
        main: one,
        a: [
          { calls: ['a', 'b'].flatMap((path) => writes(path, lines({ 1: 'run' })).calls) },
          () => (write(h.dir, mine), 'done'),
          afterAPause(writes('a', lines({ 1: 'user and run' }))),
          afterAPause(call('read_file', { path: 'b' })),
          (request) => (expect(textOf(request)).toContain('<<<<<<<'), writes('b', lines({ 1: 'user and run' }))),
          'done',
        ],
      },
      { files: { a: lines(), b: lines() } },
    );
    let now = h;
    await h.send();
    for (const step of [2, 3]) {
      await h.requested('a', step);
      if (how === 'stop') await now.stop();
      else now = await crash({ ...h, ...now }).then(() => relaunch(h));
      await now.command('run.resume', { runIds: [now.run('a').id] });
    }
    await now.conversation.idle();
    expect(h.contents()).toEqual({ a: lines({ 1: 'user and run' }), b: lines({ 1: 'user and run' }) });
  },
);

const onSideBranch = runs(
  'git switch -qc feat && echo side > s && git add s && git commit -qm side && git switch -q main',
);

test.skipIf(isWindows)('a side branch gets another name when the user makes one of the same', async () => {
  const h = await harness({ main: one, a: [onSideBranch, 'done', runs('git show feat-subagent:s'), 'done'] });
  await h.turn();
  h.machine.asUser(() => (git(h.dir, 'switch', '-qc', 'feat'), commit(h.dir, { mine: 'mine\n' })));
  await h.message('a', 'Go on.');
  expect(lastResult(h)).toMatch(/^side$/m);
  expect(textOf(h.requestsOf('a').at(-1))).toContain('are on the branch feat-subagent');
  expect(h.run('a').notes).toEqual([expect.stringContaining('on the git branch feat-subagent')]);
});

test.skipIf(isWindows)(
  'work on a side branch counts as unlanded, and a run whose work is dropped starts afresh',
  async () => {
    const h = await harness(
      {
        main: [delegates([{ goal: 'a' }, { goal: 'b' }]), 'done'],
        a: [onSideBranch, 'done'],
        b: [writes('first', '1'), 'done', writes('second', '2'), 'done'],
      },
      { settings: { mode: 'work-along' } },
    );
    h.setProject('subagentTerminal', true);
    await h.turn();
    h.machine.asUser(() => write(h.dir, { mine: 'mine' }));
    await h.discard('b');
    expect([(await diskUsage(h.engine)).unlanded, (await h.command('archive.losses')).unlanded]).toEqual([1, 1]);
    await freeDisk(h.engine, true);
    expect((await diskUsage(h.engine)).unlanded).toBe(0);
    for (const { notes } of h.all()) expect(notes).toEqual([expect.stringContaining('was dropped')]);
    await expect(h.land(['b'])).rejects.toThrow('nothing to land');
    await h.message('b', 'Again.');
    expect(textOf(h.requestsOf('b').at(-1))).toContain('The user dropped your earlier work');
    expect(h.run('b')).toMatchObject({ notes: [], change: { files: [{ path: 'second' }] } });
  },
);
