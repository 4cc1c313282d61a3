import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { childRunner } from './testing/child-runner';
import { contents, isWindows, land, lines, opened, read, undo, work, world, write } from './testing/world';

const run = childRunner();

const BEFORE = { 'a.txt': lines(), 'old/gone': 'gone', 'z.txt': lines() };
const AFTER = { 'a.txt': lines({ 9: 'agent' }), 'new/added': 'added', 'z.txt': lines({ 9: 'agent' }) };
/** Two records of the pending landing and three files come before it. */
const LAST_FILE = 6;

async function prepared() {
  const made = opened(BEFORE);
  const change = await work(made.project, { ...AFTER, old: null });
  return { ...made, change, job: { home: made.home, dir: made.dir, changes: [change] } };
}

test.skipIf(isWindows)('killed at any stage, a landing is whole and reported, or absent', async () => {
  const { project, dir, start, job } = await prepared();
  const outcomes = [];
  for (let atRename = 1, ending = 'killed'; ending === 'killed'; atRename++) {
    ending = await run({ ...job, atRename });
    const restarted = start();
    const [whole, ...others] = await restarted.recover();
    expect([contents(dir), others]).toEqual([whole ? AFTER : BEFORE, []]);
    expect(fs.readdirSync(dir).sort()).toEqual(['.git', 'a.txt', whole ? 'new' : 'old', 'z.txt']);
    outcomes.push(whole?.id ?? 'absent');
    await whole?.acknowledge();
    expect(await restarted.recover()).toEqual([]);
    if (whole) await undo(project, whole.applied);
  }
  expect(outcomes).toEqual(['absent', 'absent', ...Array.from({ length: 7 }, () => 'child')]);
});

test.skipIf(isWindows)(
  'the next landing or snapshot settles a crash first, and keeps what the user did since',
  async () => {
    const { project, dir, job, manager } = await prepared();
    const other = await work(project, { other: 'o' });
    await run({ ...job, atRename: LAST_FILE });
    write(dir, { 'a.txt': lines({ 1: 'user', 9: 'agent' }) });
    await land(project, other);
    expect(contents(dir)).toEqual({ ...AFTER, 'a.txt': lines({ 1: 'user', 9: 'agent' }), other: 'o' });
    expect(await manager.recover()).toMatchObject([{ id: 'child' }]);
  },
);

test.skipIf(isWindows).each([1, 2, 3, 4])(
  'a landing that the user has overtaken is taken back, even if recovery is killed at step %i',
  async (atRename) => {
    const { dir, job, manager } = await prepared();
    await run({ ...job, atRename: LAST_FILE });
    write(dir, { 'a.txt': lines({ 1: 'user', 9: 'agent' }), 'z.txt': 'user' });
    expect(await run({ ...job, changes: [], atRename })).toBe('killed');
    expect(await manager.recover()).toEqual([]);
    expect(contents(dir)).toEqual({ ...BEFORE, 'a.txt': lines({ 1: 'user' }), 'z.txt': 'user' });
  },
);

test.skipIf(isWindows)(
  'a crashed landing is taken back when its staged files were cleaned away and the project moved',
  async () => {
    const { dir, top, job, manager, asUser } = await prepared();
    await run({ ...job, atRename: LAST_FILE });
    write(dir, { [fs.readdirSync(dir).find((name) => name.startsWith('.muster'))!]: null });
    const moved = join(top, 'moved');
    asUser(() => fs.renameSync(dir, moved));
    expect(await manager.recover()).toEqual([]);
    await manager.moved(dir, moved);
    await manager.project(moved).snapshot();
    expect(contents(moved)).toEqual(BEFORE);
  },
);

test('a write that fails half-way takes the landing back', async () => {
  const { dir, job } = await prepared();
  expect(await run({ ...job, atRename: LAST_FILE, instead: 'fail' })).toMatch(/Nothing landed.*no space left/);
  expect(contents(dir)).toEqual(BEFORE);
});

test('a file that the user saves in the middle of a landing is merged, not overwritten', async () => {
  const { dir, job } = await prepared();
  expect(
    await run({ ...job, atRename: LAST_FILE - 1, instead: { write: [join(dir, 'z.txt'), lines({ 1: 'user' })] } }),
  ).toBe('landed');
  expect(contents(dir)).toEqual({ ...AFTER, 'z.txt': lines({ 1: 'user', 9: 'agent' }) });
});

test('two processes that land in one file at once lose nothing', async () => {
  const { project, dir, home } = opened({ 'a.txt': lines() });
  const changes = await Promise.all(
    [1, 3, 5, 7, 9].map((line) => work(project, { 'a.txt': lines({ [line]: `agent ${line}` }) })),
  );
  const printed = await Promise.all(
    [changes.slice(0, 2), changes.slice(2)].map((some) => run({ home, dir, changes: some })),
  );
  expect(printed).toEqual(['landed\nlanded', 'landed\nlanded\nlanded']);
  expect(read(dir, 'a.txt')).toBe(lines(Object.fromEntries([1, 3, 5, 7, 9].map((line) => [line, `agent ${line}`]))));
});

test.skipIf(isWindows)(
  "the user's unreadable files are left out and left alone, and a subagent's are captured",
  async () => {
    const { top, home, dir } = world();
    fs.chmodSync(top, 0o777);
    expect(JSON.parse(await run({ home, dir, changes: [] }, 'unprivileged'))).toEqual({
      seen: Array.from({ length: 3 }, () => ['.git', 'a.txt']),
      outcomes: [
        ['conflict', 'user'],
        [expect.stringMatching(/Nothing landed.*EACCES/), 'user'],
        ['landed', 'locked/new'],
      ],
      isWarm: false,
    });
    expect([read(dir, 'unreadable'), read(dir, 'locked/new')]).toEqual(['user', 'locked/new']);
  },
);
