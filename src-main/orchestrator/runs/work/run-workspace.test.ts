import { expect, test } from 'vitest';
import { gate } from '../../../../e2e/model-server/server';
import { delegates, goalOf, harness, writes } from '../../testing/harness';

test('a fan-out wider than the pool takes the warm folders ahead, and the rest only when a tool needs one', async () => {
  const thinking = gate();
  const items = ['a', 'b', 'c', 'd', 'e'];
  const h = await harness({
    main: [delegates([{ goal: '{item}', forEach: items }]), 'done'],
    '*': async (request) => {
      await thinking.promise;
      return request.step === 0 ? writes(goalOf(request), 'x') : 'written';
    },
  });
  h.setProject('worktrees', 'plain');
  const project = h.conversation.project.folder();
  await project.warm(2);
  await h.send();
  await Promise.all(items.map((item) => h.requested(item)));
  await h.until(() => h.journal.all('worktree_taken').length >= 2);
  // A checkout that begins now ends after any that the runs have begun.
  await using _later = await project.checkout(await project.snapshot(), { link: false });
  expect(h.journal.all('worktree_taken')).toHaveLength(2);

  thinking.open();
  await h.conversation.idle();
  expect(items.map(h.read)).toEqual(items.map(() => 'x'));
});
