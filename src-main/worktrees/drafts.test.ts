import { expect, test } from 'vitest';
import { draftName } from '../common/drafts';
import { checkout, contents, opened, work, write } from './testing/world';

test("a file tool's draft that a kill left behind is no part of the run's work, nor of the next run's folder", async () => {
  const { project } = opened({ 'a.txt': 'a\n' });
  const change = await work(project, ({ dir }) => write(dir, { 'b.txt': 'b\n', [`src/${draftName()}`]: 'half' }));
  expect((await project.files(change)).map(({ path }) => path)).toEqual(['b.txt']);

  await using next = await checkout(project);
  expect(contents(next.dir)).toEqual({ 'a.txt': 'a\n' });
});
