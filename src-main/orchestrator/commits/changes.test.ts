import { expect, test } from 'vitest';
import type { Uncommitted } from '../../../src-shared/log/commits';
import { groupWork } from './changes';

/** Each entry is written as its author, a number and its files, and `m` is the main agent. */
function grouped(...entries: string[]) {
  const work = entries.map((text) => {
    const [id, ...paths] = text.split(' ');
    return { entry: { id, turnId: 'turn', runId: id[0] === 'm' ? null : id[0] }, paths, isUndo: false } as Uncommitted;
  });
  return groupWork({ events: [] }, work).map((group) => group.work.map(({ entry }) => entry.id).join());
}

test("a run's landings make one change, and a turn's own edits another", () => {
  expect(grouped('m1 a', 'r1 b', 'm2 c', 's1 d', 'r2 b')).toEqual(['m1,m2', 'r1,r2', 's1']);
});

test('a change that builds on a later one comes after it', () => {
  expect(grouped('m1 a', 'r1 b', 'm2 b')).toEqual(['r1', 'm1,m2']);
});

test('a change is split where another came between its edits to one file', () => {
  expect(grouped('m1 a', 'r1 a', 'm2 a', 'm3 b')).toEqual(['m1', 'r1', 'm2,m3']);
});
