import { expect, test } from 'vitest';
import { type Entry, type Ledger, withEntry } from '../../../../src-shared/log/record';
import type { Run } from '../../../../src-shared/log/runs';
import { byId, finished } from '../../../testing/events';
import type { Scope } from '../shown';
import { changesOf } from './changes-of';
import { groupOf, inOrder, isOutOfOrder, ranksOf } from './order';

const ALL: Scope = { kind: 'conversation' };
const verification = { command: 'npm test', outcome: 'failed', output: '' } as const;

const ran = (command: string, exitCode = 0): Partial<Run> => ({
  evidence: { toolCalls: 1, commands: [{ command, exitCode }], fetched: [], written: [] },
});
const tested = (id: string, path = `${id}.ts`, landing?: Run['landing']): Run =>
  finished(id, [path], landing, ran('npm test'));
const listed = (runs: Run[], record: Ledger = [], scope: Scope = ALL) =>
  changesOf(scope, { runs: byId(...runs), record, turns: new Map([['turn', 'Tidy up']]) });

function entry(id: string, kind: Entry['kind'], paths: string[], rest: Partial<Entry> = {}): Entry {
  const files = finished(id, paths).change?.files ?? [];
  const change = { base: `before ${id}`, result: `after ${id}` };
  return { id, kind, turnId: 'turn', runId: null, change, files, inProject: true, ...rest };
}
const recordOf = (...entries: Entry[]): Ledger => entries.reduce<Ledger>(withEntry, []);

test('runs that need a look come first, the most pressing at the top', () => {
  const changes = listed([
    tested('fine'),
    tested('dropped', 'x.ts', { state: 'discarded' }),
    finished('untested', ['u.ts']),
    tested('left', 'shared.ts'),
    tested('right', 'shared.ts'),
    tested('failed', 'f.ts', { state: 'verify_failed', verification }),
    tested('clash', 'c.ts', { state: 'conflict' }),
  ]);
  const ranks = ranksOf(changes);
  const rows = inOrder(changes, ranks).map(({ id, concerns }) => [groupOf(ranks.get(id)!), id, concerns[0]?.kind]);
  expect(rows).toEqual([
    ['Needs a look', 'clash', 'conflict'],
    ['Needs a look', 'failed', 'verify_failed'],
    ['Needs a look', 'left', 'overlap'],
    ['Needs a look', 'right', 'overlap'],
    ['Needs a look', 'untested', 'untested'],
    ['Ready to land', 'fine', undefined],
    ['Set aside', 'dropped', undefined],
  ]);
});

test.each([
  ['npm test', 0, undefined],
  ['cd api && python -m pytest -q', 0, undefined],
  ['node test/cart.js', 0, undefined],
  ['cargo test', 101, 'tests_failed'],
  ['cat test/cart.js | head; ls tests; test -e a', 0, 'untested'],
  ["cat > a.js <<'END'\nnpm test\nEND", 0, 'untested'],
  ['npm install left-pad@latest', 0, 'untested'],
])('after `%s` exits with %i, the concern is %s', (command, exitCode, kind) => {
  const [change] = listed([finished('a', ['a.ts'], undefined, ran(command, exitCode))]);
  expect(change?.concerns[0]?.kind).toBe(kind);
});

test('work that verify passed, or that is only prose, needs no tests', () => {
  const passed = { state: 'pending', verification: { ...verification, outcome: 'passed' } } as const;
  const changes = listed([finished('a', ['a.ts'], passed), finished('b', ['README.md'])]);
  expect(changes.flatMap(({ concerns }) => concerns)).toEqual([]);
});

test('a change that is dealt with keeps its place, and one that gets into trouble moves up', () => {
  const first = ranksOf(listed([finished('a', ['a.ts']), tested('b'), tested('c')]));
  const later = listed([
    finished('a', ['a.ts'], { state: 'discarded' }),
    tested('b'),
    tested('c', 'c.ts', { state: 'conflict' }),
  ]);
  const ranks = ranksOf(later, first);
  expect(inOrder(later, ranks).map(({ id }) => id)).toEqual(['c', 'a', 'b']);
  expect(isOutOfOrder(later, ranks)).toBe(true);
  expect(ranksOf(later, ranks)).toBe(ranks);
});

test('landed work is what the record has, less what was undone', () => {
  const record = recordOf(
    entry('edit', 'edit', ['a', 'b']),
    entry('landing', 'landing', ['c'], { runId: 'run' }),
    entry('later', 'edit', ['d'], { turnId: 'next' }),
    entry('undo', 'undo', ['b'], { parts: [{ id: 'edit', paths: ['b'] }] }),
  );
  const run = finished('run', ['c', 'proposed'], { state: 'landed' }, { landed: [record[1]!] });
  const shown = (scope: Scope) =>
    listed([run], record, scope).map(({ id, work }) => [id, work.map(({ change, paths }) => paths ?? change.result)]);
  expect(shown(ALL)).toEqual([
    ['total:all', [['a'], 'after landing', 'after later']],
    ['edits:turn', [['a']]],
    ['edits:next', ['after later']],
    ['run', ['after landing']],
  ]);
  expect(shown({ kind: 'turn', turnId: 'next' })).toEqual([['edits:next', ['after later']]]);
  expect(shown({ kind: 'run', runId: 'run' })).toEqual([['run', ['after landing']]]);
});

test('a run with landed work and more that waits is listed for each', () => {
  const record = recordOf(entry('landing', 'landing', ['c'], { runId: 'run' }));
  const run = finished('run', ['d'], { state: 'pending' }, { landed: [...record] });
  expect(listed([run], record).map(({ id, kind }) => [id, kind])).toEqual([
    ['run', 'pending'],
    ['run:landed', 'landed'],
  ]);
});

test('discarded work that can still land is listed beside what its run has landed', () => {
  const record = recordOf(entry('landing', 'landing', ['c'], { runId: 'run' }));
  const run = finished('run', ['d'], { state: 'landed', followUpDiscarded: true }, { landed: [...record] });
  expect(listed([run], record).map(({ id, kind, files }) => [id, kind, files[0]?.path])).toEqual([
    ['run', 'given_up', 'd'],
    ['run:landed', 'landed', 'c'],
  ]);
});
