import { copyFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { expect, test } from 'vitest';
import { git, isWindows } from '../../worktrees/testing/world';
import { delegates, drive, harness, never, runs, writes } from '../testing/harness';

function afterAPause(answer) {
  let asked = 0;
  return () => (asked++ === 0 ? { hold: never } : answer);
}

test.skipIf(isWindows)('a rebase goes on after a Stop, and work on no branch or on another is named', async () => {
  const diverge = 'git switch -qc side && echo side > f && git commit -qam s && git switch -q main && echo main > f';
  const h = await harness(
    {
      main: [delegates([{ goal: 'a' }, { goal: 'detached' }, { goal: 'switched' }]), 'done'],
      a: [
        runs(`${diverge} && git commit -qam m && git rebase main side`),
        afterAPause(runs('echo both > f && git add f && GIT_EDITOR=true git rebase --continue')),
        'done',
      ],
      detached: [runs('git switch -qd && echo d > d && git add d && git commit -qm d && git switch -q main'), 'done'],
      switched: [runs('git switch -q other'), 'done'],
    },
    { files: { f: 'old\n' } },
  );
  h.machine.asUser(() => git(h.dir, 'branch', 'other'));
  await h.send();
  await h.requested('a', 1);
  await h.until(() => ['detached', 'switched'].every((goal) => h.run(goal).state === 'completed'));
  await h.stop();
  expect(h.run('a').notes.join()).toContain('middle of a git rebase');
  expect(h.run('detached').notes.join()).toContain('1 commit on no branch');
  expect(h.run('switched').notes.join()).toContain('from main to the git branch other');
  await h.resume('a');
  expect([h.contents(), h.run('a').notes]).toEqual([{ f: 'both\n' }, []]);
});

test.skipIf(isWindows)(
  'an author that is stopped before it mends a failed verify resumes on the merged files',
  async () => {
    const h = await harness(
      {
        main: [delegates([{ goal: 'a' }]), 'done'],
        a: [
          writes('bad', 'x'),
          () => (h.write({ users: 'mine' }), 'done'),
          afterAPause(runs('rm bad; cp users seen')),
          'done',
        ],
      },
      { settings: { landing: { verifyCommand: 'test ! -e bad' } } },
    );
    await h.send();
    await h.requested('a', 2);
    await h.stop();
    await h.resume('a');
    expect(h.contents()).toEqual({ 'readme.md': 'hello\n', users: 'mine', seen: 'mine' });
  },
);

async function crashed() {
  const h = await harness({
    main: [
      delegates([
        { goal: 'a', id: 'a' },
        { goal: 'b', after: ['a'] },
      ]),
      'done',
    ],
    a: [writes('a', 'a'), 'done'],
    b: [writes('b', 'b'), { hold: never }],
  });
  await h.send();
  await h.requested('b', 1);
  h.journal.fail(new Error('Killed.'));
  await h.engine.close();
  return h;
}

test('work is saved while its project is away, and lands when that is back', async () => {
  const h = await crashed();
  renameSync(h.dir, `${h.dir}-away`);
  const engine = h.start();
  await engine.recover();
  renameSync(`${h.dir}-away`, h.dir);
  await drive(engine, h.conversation.info().id).land(['b']);
  expect(h.read('b')).toBe('b');
});

test('whichever event is unreadable, its conversation is named, closed and deleted', async () => {
  const h = await crashed();
  const [file, sound] = [join(h.home, 'muster.db'), join(h.machine.top, 'sound.db')];
  copyFileSync(file, sound);
  for (const { seq, type } of h.journal.events) {
    copyFileSync(sound, file);
    {
      using database = new DatabaseSync(file);
      database.prepare("UPDATE events SET body = '{' WHERE seq = ?").run(seq);
    }
    const engine = h.start();
    const told = [];
    engine.onChange((problem) => problem && told.push(problem.message));
    await engine.recover();
    const { id, status } = engine.conversation(h.conversation.info().id).info();
    expect([type, told, status === 'busy']).toEqual([type, [expect.stringContaining('cannot be read')], false]);
    await engine.delete(id);
    expect(engine.services.log.conversations()).toEqual([]);
    await engine.close();
  }
});
