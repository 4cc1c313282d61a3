import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { delegates, harness, textOf, writes } from './testing/harness';

test('on Windows the user hears of a locked and of a read-only file, and the work lands later', async () => {
  const h = await harness(
    {
      main: [delegates([{ goal: 'edit' }]), { text: 'Done.' }],
      edit: [writes('nul', ''), writes('src\\a.txt', 'agent'), { text: 'Edited.' }],
    },
    { platform: 'win32', files: { 'src/a.txt': 'user' } },
  );
  // Root can read any file, so a test of its own, as another user, has the snapshot find one locked.
  vi.spyOn(h.engine.services.worktrees.project(h.dir), 'locked').mockReturnValue(['data.db']);
  chmodSync(join(h.dir, 'src/a.txt'), 0o444);
  const turn = h.turn();
  // Nothing confines a subagent there, so Run It Yourself asks first.
  expect(await h.answer('once')).toMatchObject({ kind: 'subagent-terminal' });
  await turn;
  expect(h.journal.all('warning').map(({ problem }) => problem.message)).toContainEqual(
    expect.stringContaining('Another program has locked data.db'),
  );
  const told = textOf(h.requestsOf('edit').at(-1));
  expect(told).toContain('older, or missing: data.db');
  expect(told).toContain('Windows keeps the name nul');
  expect(h.run('edit').landing).toMatchObject({
    state: 'pending',
    note: expect.stringContaining('src/a.txt is read-only'),
  });
  chmodSync(join(h.dir, 'src/a.txt'), 0o644);
  await h.land(['edit']);
  expect(h.contents()).toEqual({ 'src/a.txt': 'agent' });
});
