import { existsSync, globSync, mkdirSync, renameSync, rmdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { contents, isWindows, read, repository } from '../../worktrees/testing/world';
import { delegates, drive, harness, runs, writes } from '../testing/harness';
import { freeDisk } from './disk';

const main = [delegates([{ goal: 'a' }]), 'done'];

async function withPendingWork() {
  const h = await harness({ main, a: [writes('a', 'a'), 'done'] }, { settings: { mode: 'work-along' } });
  h.setProject('subagentTerminal', true);
  await h.turn();
  return h;
}

test.skipIf(isWindows)('a kept worktree moves with its project, and outlasts the freeing of space', async () => {
  const huge = 'dd if=/dev/null of=out.bin bs=1048576 seek=1100';
  const h = await harness({
    main,
    a: [runs(huge), 'done', runs('rm out.bin && git log --format=tformat:seen > log'), 'done'],
  });
  await h.turn();
  const moved = `${h.dir}-moved`;
  h.machine.asUser(() => renameSync(h.dir, moved));
  await h.engine.relocate(h.conversation, moved);
  await freeDisk(h.engine, false);
  expect(globSync('out.bin', { cwd: /kept at (.+)\.$/.exec(h.run('a').notes[0])[1] })).toHaveLength(1);
  await h.resume('a');
  expect(read(moved, 'log')).toBe('seen\n');
});

test.skipIf(isWindows)(
  'work lands after a move that left a link, and both stores go with the conversation',
  async () => {
    const h = await withPendingWork();
    const { id } = h.conversation.info();
    await h.engine.close();
    h.machine.asUser(() => (renameSync(h.dir, `${h.dir}-moved`), symlinkSync(`${h.dir}-moved`, h.dir)));
    const engine = h.start();
    await engine.recover();
    await drive(engine, id).land(['a']);
    expect(h.read('a')).toBe('a');
    await engine.delete(id);
    await engine.housekeeping.round();
    expect(globSync(join(h.home, 'stores/*/objects'))).toEqual([]);
  },
);

test('another project is not taken for one that is away', async () => {
  const h = await withPendingWork();
  const other = `${h.dir}-other`;
  repository(other, { 'readme.md': 'other\n' });
  h.machine.asUser(() => renameSync(h.dir, `${h.dir}-away`));
  await expect(h.engine.relocate(h.conversation, other)).rejects.toThrow('does not look like the project');
  h.machine.asUser(() => renameSync(`${h.dir}-away`, h.dir));
  await h.land(['a']);
  expect([h.read('a'), contents(other)]).toEqual(['a', { 'readme.md': 'other\n' }]);
});

test('work waits while an empty folder stands where its repository was', async () => {
  const h = await withPendingWork();
  h.machine.asUser(() => (renameSync(h.dir, `${h.dir}-away`), mkdirSync(h.dir)));
  await h.land(['a']);
  expect(h.run('a').landing).toMatchObject({ state: 'pending', warning: expect.stringContaining('none can be read') });
  h.machine.asUser(() => (rmdirSync(h.dir), renameSync(`${h.dir}-away`, h.dir)));
  await h.land(['a']);
  expect(h.read('a')).toBe('a');
});

test('a scratch folder stays while another conversation works in a part of it', async () => {
  const h = await harness({});
  const { id, project } = h.engine.create(null).info();
  mkdirSync(join(project, 'part'));
  h.engine.create(join(project, 'part'));
  await h.engine.delete(id);
  await h.engine.housekeeping.round();
  expect(existsSync(join(project, 'part'))).toBe(true);
});
