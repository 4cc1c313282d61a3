import { expect, test } from 'vitest';
import type { ReviewFile } from '../../../src-shared/review';
import type { ShownChange } from '../screen/shown';
import { type Follow, type Note, placeNotes } from './places';

const file = { id: 'f', path: 'f', from: { id: 'before' }, to: { id: 'after' } } as ReviewFile;
const pending = { id: 'run', kind: 'pending', run: { id: 'run' } } as ShownChange;
const total = { id: 'total', kind: 'total', run: null } as ShownChange;
const noteOn = (blob: string, rest: Partial<Note> = {}): Note => ({
  id: 'note',
  changeId: 'run',
  path: 'f',
  lines: { side: 'new', blob, start: 2, end: 3 },
  ...rest,
});
const lost: Follow = () => null;
const moved: Follow = (_lines, blob) => (blob === 'after' ? { start: 7, end: 8 } : null);

function place(note: Note, change: ShownChange, follow: Follow) {
  return placeNotes([note], change, [file], follow).map(({ side, line, isOutdated }) => [side, line, isOutdated]);
}

test('a note follows its lines, and stays on the old side or at the top once they are rewritten', () => {
  expect(place(noteOn('after'), pending, lost)).toEqual([['new', 3, false]]);
  expect(place(noteOn('earlier'), pending, moved)).toEqual([['new', 8, false]]);
  expect(place(noteOn('before'), pending, lost)).toEqual([['old', 3, true]]);
  expect(place(noteOn('earlier'), pending, lost)).toEqual([['new', 0, true]]);
  expect(place(noteOn('earlier'), pending, () => undefined)).toEqual([]);
});

test("a note from another change shows on its recipient's change, and on landed work that has its lines", () => {
  expect(place(noteOn('after', { changeId: 'rival' }), pending, moved)).toEqual([]);
  expect(place(noteOn('earlier', { changeId: 'later', to: 'run' }), pending, moved)).toEqual([['new', 8, false]]);
  expect(place(noteOn('earlier'), total, moved)).toEqual([['new', 8, false]]);
  expect(place(noteOn('earlier'), total, lost)).toEqual([]);
});
