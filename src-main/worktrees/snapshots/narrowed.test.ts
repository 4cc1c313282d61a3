import { expect, test } from 'vitest';
import { contents, git, land, repository, work, world, write } from '../testing/world';

test.for(['--sparse-index', '--no-sparse-index'])(
  'files that a run takes out of its sparse checkout are not deleted for the user: %s',
  async (index) => {
    const { dir, open } = world();
    repository(dir, { 'near/kept': 'kept\n', 'far/edited': 'old\n', deleted: 'deleted\n' });
    git(dir, 'sparse-checkout', 'set', '--cone', index, 'near');
    const project = open();
    const change = await work(project, (worktree) => {
      git(worktree.dir, 'update-index', '--refresh');
      git(worktree.dir, 'sparse-checkout', 'set', 'far');
      expect(contents(worktree.dir)).toEqual({ 'far/edited': 'old\n', deleted: 'deleted\n' });
      write(worktree.dir, { 'far/edited': 'new\n', deleted: null });
    });
    await land(project, change);
    const landed = { 'near/kept': 'kept\n', 'far/edited': 'new\n' };
    expect(contents(dir)).toEqual(landed);
    await work(project, (next) => expect(contents(next.dir)).toEqual(landed));
  },
);
