import { expect, test } from 'vitest';
import { runName, taskText } from './run-names';

const plain = { goal: 'Write the\nclient', item: null, role: null, group: null, taskId: 't1' };

test('a run is named by its goal, and never by the id that a model gave its task', () => {
  expect(runName(plain)).toBe('Write the client');
});

test('a role and a judge are named for their part, and not by the prompt that Muster wrote', () => {
  const role = { deliberationId: 'd', name: 'analyst', phase: 'Round', round: 2 };
  expect(taskText({ ...plain, role })).toBe('analyst: Round 2');
  const group = { id: 'g', kind: 'judge', label: 'Speed it up' } as const;
  expect(taskText({ ...plain, group })).toBe('Rank the attempts: Speed it up');
});

test("a long goal does not push a fan-out's item out of the name", () => {
  expect(runName({ ...plain, goal: 'Check a.ts', item: 'a.ts' })).toBe('Check a.ts');
  expect(runName({ ...plain, goal: 'Look with great care at a.ts', item: 'a.ts' }, 20)).toBe('a.ts: Look with gre…');
});
