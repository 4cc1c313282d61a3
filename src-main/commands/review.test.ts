import { chmodSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { ReviewFile, Work } from '../../src-shared/review';
import { harness } from '../orchestrator/testing/harness';

const numbered = (changed: Record<number, string> = {}) =>
  Array.from({ length: 30 }, (_, index) => `${changed[index + 1] ?? `line ${index + 1}`}\n`).join('');
const PNG = Buffer.from('89504e470d0a1a0a0000000d49484452', 'hex');

async function project(files: Record<string, string>) {
  const { conversation, dir, write, command } = await harness({}, { files });
  const folder = conversation.project.folder();
  const { review } = folder;
  const bodyOf = async ({ from, to }: ReviewFile, whole = false) =>
    (await review.bodies([{ from: from?.id ?? null, to: to?.id ?? null }], whole))[0];
  return {
    folder,
    review,
    write,
    command,
    bodyOf,
    at: (path: string) => join(dir, path),
    /** Records what `act` does to the folder as an agent's work. */
    work: async (runId: string | null, act: () => void): Promise<Work> => {
      const base = await folder.snapshot();
      act();
      return { runId, change: { base, result: await folder.snapshot() } };
    },
    changedLines: async (file: ReviewFile) => {
      const body = await bodyOf(file);
      return body.kind === 'text' ? body.hunks.split('\n').filter((line) => /^[-+]/.test(line)) : [];
    },
  };
}

test("writes to one file add up to one diff, without the user's lines from between them", async () => {
  const { folder, review, work, write, changedLines } = await project({ 'a.txt': numbered(), 'mine.txt': 'x\n' });
  const first = await work('run', () => write({ 'a.txt': numbered({ 2: 'first' }) }));
  write({ 'a.txt': numbered({ 2: 'first', 15: 'mine' }), 'mine.txt': 'y\n' });
  const second = await work(null, () => write({ 'a.txt': numbered({ 2: 'first', 15: 'mine', 28: 'second' }) }));

  const files = await review.files([first, second]);
  expect(files).toMatchObject([{ path: 'a.txt', additions: 2, deletions: 2, runId: null, work: [first, second] }]);
  expect(await changedLines(files[0])).toEqual(['-line 2', '+first', '-line 28', '+second']);
  expect(await folder.diff(files[0].change, 'a.txt')).not.toMatch(/^[-+].*mine/m);
});

test("a file whose agent's lines the user changed is shown in parts, which leave the user's change out", async () => {
  const { review, work, write, changedLines } = await project({ 'a.txt': numbered() });
  const first = await work('one', () => write({ 'a.txt': numbered({ 2: 'first' }) }));
  write({ 'a.txt': numbered({ 2: 'mine' }) });
  const second = await work('two', () => write({ 'a.txt': numbered({ 2: 'mine', 28: 'second' }) }));

  const files = await review.files([first, second]);
  expect(new Set(files.map(({ id }) => id)).size).toBe(2);
  expect(await Promise.all(files.map(changedLines))).toEqual([
    ['-line 2', '+first'],
    ['-line 28', '+second'],
  ]);
});

test('work that was undone while other work landed, and then redone, still shows', async () => {
  const { review, work, write, changedLines } = await project({ 'a.txt': numbered() });
  const redone = await work('one', () => write({ 'a.txt': numbered({ 2: 'first' }) }));
  write({ 'a.txt': numbered() });
  const other = await work('two', () => write({ 'a.txt': numbered({ 28: 'second' }) }));
  const lines = await Promise.all((await review.files([redone, other])).map(changedLines));
  expect(lines.flat()).toEqual(['-line 2', '+first', '-line 28', '+second']);
});

test('undone files and writes that cancel out are not listed, and a doubtful write stands apart', async () => {
  const { review, work, write, at } = await project({ 'a.txt': numbered() });
  const first = await work(null, () => write({ 'a.txt': numbered({ 2: 'x' }), undone: 'u\n', scratch: 's\n' }));
  const second = await work(null, () => rmSync(at('scratch')));
  const third = await work(null, () => write({ 'a.txt': numbered({ 2: 'x', 9: 'whose?' }) }));
  const files = await review.files([
    { ...first, paths: ['a.txt', 'scratch'] },
    second,
    { ...third, command: 'npm test', unproven: ['a.txt'] },
  ]);
  expect(files.map(({ path, during }) => [path, during])).toEqual([
    ['a.txt', undefined],
    ['a.txt', 'npm test'],
  ]);
});

test('a file that is renamed and then edited is one row', async () => {
  const { review, work, write, at, changedLines } = await project({ 'old name.txt': numbered() });
  const moved = await work('one', () => renameSync(at('old name.txt'), at('né.txt')));
  const edited = await work('two', () => write({ 'né.txt': numbered({ 5: 'five' }) }));
  const files = await review.files([moved, edited]);
  expect(files).toMatchObject([{ path: 'né.txt', oldPath: 'old name.txt', status: 'modified', additions: 1 }]);
  expect(await changedLines(files[0])).toEqual(['-line 5', '+five']);
});

test('each kind of file gets a body of its own kind', async () => {
  const { review, work, write, at, bodyOf } = await project({ crlf: 'a\r\nb\r\n', gone: 'x\n' });
  const wide = (text: string) => Buffer.from(`\ufeff${text}`, 'utf16le');
  writeFileSync(at('wide'), wide('one\ntwo\n'));
  const change = await work('run', () => {
    write({ crlf: 'a\nb\n', long: 'a long line\n'.repeat(30_000), empty: '', trap: 'x\rdiff --git a/0 b/0\n' });
    writeFileSync(at('latin'), Buffer.from('café\n', 'latin1'));
    writeFileSync(at('wide'), wide('one\ndeux é\n'));
    writeFileSync(at('picture.dat'), PNG);
    writeFileSync(at('binary'), Buffer.from([1, 0, 2]));
    writeFileSync(at('huge'), Buffer.alloc(17 * 2 ** 20));
    rmSync(at('gone'));
  });
  const files = await review.files([change]);
  const pairs = files.map(({ from, to }) => ({ from: from?.id ?? null, to: to?.id ?? null }));
  const bodies = await review.bodies(pairs, false);
  expect(Object.fromEntries(files.map(({ path }, index) => [path, bodies[index]]))).toMatchObject({
    binary: { kind: 'binary', bytes: { from: null, to: 3 } },
    crlf: { hunks: '@@ -1,2 +1,2 @@\n-a\n-b\n+a\n+b\n', lineEnds: { from: 'CRLF', to: 'LF' } },
    empty: { kind: 'text', hunks: '' },
    gone: { hunks: '@@ -1 +0,0 @@\n-x\n' },
    huge: { kind: 'huge' },
    latin: { hunks: '@@ -0,0 +1 @@\n+café\n', encodings: { to: 'windows-1252' } },
    long: { kind: 'long' },
    'picture.dat': { kind: 'image' },
    trap: { hunks: '@@ -0,0 +1 @@\n+x\rdiff --git a/0 b/0\n' },
    wide: { hunks: '@@ -1,2 +1,2 @@\n one\n-two\n+deux é\n', encodings: { to: 'utf-16le' }, isTranscoded: true },
  });

  const file = (path: string) => files.find((each) => each.path === path);
  expect(await bodyOf(file('long'), true)).toMatchObject({ kind: 'text' });
  expect(await review.text(file('wide').to.id)).toBe('one\ndeux é\n');
  expect(await review.text(file('crlf').from.id)).toBe('a\nb\n');
  expect(await review.image(file('picture.dat').to.id)).toBe(`data:image/png;base64,${PNG.toString('base64')}`);
  await expect(review.text(file('huge').to.id)).rejects.toThrow('too large to show');
});

test.skipIf(process.platform === 'win32')('a new mode, and a file that becomes a link, are one row each', async () => {
  const { review, work, at, changedLines } = await project({ link: 'text\n', 'run.sh': 'ls\n' });
  const change = await work('run', () => {
    chmodSync(at('run.sh'), 0o755);
    rmSync(at('link'));
    symlinkSync('run.sh', at('link'));
  });
  const files = await review.files([change]);
  expect(files.map(({ path, to }) => [path, to?.mode])).toEqual([
    ['link', '120000'],
    ['run.sh', '100755'],
  ]);
  expect(await Promise.all(files.map(changedLines))).toEqual([['-text', '+run.sh'], []]);
});

test('what is not the id of an object is refused, and a lost file is named', async () => {
  const { command } = await project({ a: 'a\n' });
  const work = [{ runId: null, change: { base: '--stat', result: 'HEAD' } }];
  await expect(command('review.files', { work })).rejects.toThrow('is not the id of an object');
  await expect(command('review.text', { id: 'a'.repeat(40) })).rejects.toThrow('is lost');
});
