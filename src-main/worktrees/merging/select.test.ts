import { chmodSync, readFileSync, renameSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { contents, isWindows, land, opened, work, write } from '../testing/world';

/** Thirty lines, of which 2, 15 and 30 are far enough apart for a hunk each. */
const text = (replaced: Record<number, string> = {}, end = '\n') =>
  Array.from({ length: 30 }, (_, at) => replaced[at + 1] ?? `line ${at + 1}${end}`).join('');

/** Reads the hunks from the diff that the window is given. */
async function hunksOf(project, change, path) {
  const headings = (await project.diff(change, path)).matchAll(/\n@@ -(\d+),(\d+) \+(\d+),(\d+) @@/g);
  return [...headings]
    .map((match) => match.slice(1).map(Number))
    .map(([oldStart, oldLines, newStart, newLines]) => ({ oldStart, oldLines, newStart, newLines }));
}

test.each([
  ['CRLF', {}, { 2: 'two\r\nmore\r\n', 15: '', 30: 'line 30\n' }, '\r\n'],
  ['a final newline that goes', {}, { 2: '', 15: 'a\nb\nc\n', 30: 'line 30' }, '\n'],
  ['a final newline that comes', { 30: 'last' }, { 2: 'two\n', 15: '', 30: 'last\nafter\n' }, '\n'],
  ['bytes that are not UTF-8', { 8: '\xe9\xff\n' }, { 2: '\xe4\n', 15: '\x85\xa0\n', 30: '\xfe\n' }, '\n'],
  ['lines that look like headings', {}, { 2: '@@ -1,2 +1,2 @@\n', 15: 'x\r@@ -9,1 +9,1 @@\n', 30: '\\ No\n' }, '\n'],
])('any choice of hunks gives exactly their bytes, with %s', async (_, before, edits, end) => {
  const bytes = (replaced) => Buffer.from(text({ ...before, ...replaced }, end), 'latin1');
  const { project, top } = opened({ f: bytes({}) });
  const change = await work(project, { f: bytes(edits) });
  const hunks = await hunksOf(project, change, 'f');
  expect(hunks).toHaveLength(3);
  for (const chosen of [[0], [1], [2], [2, 0], [0, 1, 2]]) {
    const tree = await project.select(change, [{ path: 'f', hunks: chosen.map((at) => hunks[at]) }]);
    await project.copyOut(tree, ['f'], join(top, 'out'));
    const expected = Object.fromEntries(Object.entries(edits).filter((_, at) => chosen.includes(at)));
    expect(readFileSync(join(top, 'out', 'f'))).toEqual(bytes(expected));
  }
});

test.skipIf(isWindows)(
  'links, binaries and modes land whole, and a mode stays behind when only a hunk lands',
  async () => {
    const { project, dir } = opened({ tool: text(), image: Buffer.from([0, 1]), old: 'moved\n', plain: 'x\n' });
    const change = await work(project, (worktree) => {
      write(worktree.dir, { tool: text({ 2: 'two\n', 30: 'end\n' }), image: Buffer.from([0, 2]), plain: null });
      chmodSync(join(worktree.dir, 'tool'), 0o755);
      symlinkSync('tool', join(worktree.dir, 'plain'));
      renameSync(join(worktree.dir, 'old'), join(worktree.dir, 'new'));
    });
    const hunks = (await hunksOf(project, change, 'tool')).slice(0, 1);
    for (const path of ['image', 'plain', 'new', 'old'])
      await expect(project.select(change, [{ path, hunks }])).rejects.toThrow('Select the whole file.');

    const between = await project.select(change, [{ path: 'tool', hunks }, { path: 'image' }, { path: 'plain' }]);
    await land(project, { base: change.base, result: between });
    expect(contents(dir)).toEqual({ tool: text({ 2: 'two\n' }), image: '\0\x02', plain: '-> tool', old: 'moved\n' });
    expect(statSync(join(dir, 'tool')).mode & 0o100).toBe(0);
    await land(project, { base: between, result: change.result });
    expect(await project.snapshot()).toBe(change.result);
  },
);

test('a file and a folder swap places only together with the deletion that makes room', async () => {
  const { project } = opened({ a: 'file\n', 'b/one': '1\n', 'b/two': '2\n' });
  const change = await work(project, ({ dir }) => {
    write(dir, { a: null, b: null });
    write(dir, { 'a/inner': 'inner\n', b: 'file now\n' });
  });
  const select = async (...paths: string[]) => {
    const result = await project.select(
      change,
      paths.map((path) => ({ path })),
    );
    return (await project.files({ base: change.base, result })).map(({ path }) => path).toSorted();
  };
  await expect(select('a/inner')).rejects.toThrow('Select the deletion of a too.');
  await expect(select('b', 'b/one')).rejects.toThrow('Select the deletion of b/two too.');
  await expect(select('a', 'elsewhere')).rejects.toThrow('does not change elsewhere');
  expect(await select('a/inner', 'a', 'b/one')).toEqual(['a', 'a/inner', 'b/one']);
  expect(await select('b', 'b/one', 'b/two')).toEqual(['b', 'b/one', 'b/two']);
});
