import { join } from 'node:path';
import { expect, test } from 'vitest';
import { put, workbench } from '../testing/workbench';

/** The run's folder is a sub-folder of the repository. */
function repository() {
  const bench = workbench({ 'app/a.txt': 'one\n', 'app/-p': 'dash\n', 'a.txt': 'above\n' });
  bench.git(['init']);
  bench.git(['add', '.']);
  bench.git(['commit', '-m', 'Begin']);
  put(bench.dir, { 'app/a.txt': 'two\n', 'a.txt': 'above, changed\n' });
  bench.folder.dir = join(bench.dir, 'app');
  return (args: object) => bench.text('git_read', args);
}

test('reads the status, diff, log and commits of its own folder', async () => {
  const read = repository();
  expect(await read({ command: 'status' })).toMatch(/^## .* M a\.txt/s);
  expect(await read({ command: 'log' })).toMatch(/ Test: Begin\n$/);
  expect(await read({ command: 'show', ref: 'HEAD:a.txt' })).toBe('one\n');
  expect(await read({ command: 'show', ref: 'HEAD', path: '-p' })).toContain('+dash');
  expect(await read({ command: 'diff', path: '-p' })).toBe('git diff has nothing to show.');
  const changes = (await read({ command: 'diff' })) + (await read({ command: 'show' }));
  expect(changes).toMatch(/\+two.*\+one/s);
  expect(changes).not.toContain('above');
});

test('a ref or a path can be neither an option nor a way out', async () => {
  const read = repository();
  for (const ref of ['--output=x', '-p', '../a.txt', 'a/../../a.txt', ':/a.txt', 'HEAD --all']) {
    await expect(read({ command: 'show', ref })).rejects.toThrow('is not a ref');
  }
  await expect(read({ command: 'show', ref: 'HEAD:../a.txt' })).rejects.toThrow('outside your folder');
  expect(await read({ command: 'diff', path: ':(top)a.txt' })).toBe('git diff has nothing to show.');
});
