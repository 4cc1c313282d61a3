import { expect, test } from 'vitest';
import type { Run } from '../../src-shared/log/runs';
import { byId, finished, run } from '../testing/events';
import { findOverlaps } from './overlaps';

const overlaps = (...runs: Run[]) =>
  findOverlaps(byId(...runs)).map(({ path, runs }) => [path, ...runs.map(({ id }) => id)]);

test('a live run overlaps with unlanded work, but not with what has landed', () => {
  const live = run('live', {
    state: 'running',
    evidence: { toolCalls: 2, commands: [], fetched: [], written: ['a', 'b'] },
  });
  expect(overlaps(live, finished('waiting', ['a', 'c']), finished('done', ['b'], { state: 'landed' }))).toEqual([
    ['a', 'live', 'waiting'],
  ]);
});

test('a chain, a parent with its child, and rival attempts are meant to touch the same file', () => {
  const group = { id: 'g', kind: 'attempts' as const, label: '' };
  const on = (id: string, path: string, facts: Partial<Run> = {}) => finished(id, [path], undefined, facts);
  expect(overlaps(on('1', 'a'), on('2', 'other', { after: ['1'] }), on('3', 'a', { after: ['2'] }))).toEqual([]);
  expect(overlaps(on('1', 'a'), on('2', 'a', { parentId: '1' }))).toEqual([]);
  expect(overlaps(on('1', 'a', { group }), on('2', 'a', { group }))).toEqual([]);
});
