import { expect, test } from 'vitest';
import { finished } from '../testing/events';
import { describePass } from './verdict';

const commands = { command: 'make', setup: null };
const verification = { ...commands, outcome: 'passed', output: '' } as const;
const landed = { seq: 1, change: { base: 'b', result: 'r' }, files: [], inProject: true };
const runs = new Map();

test('a pass stops counting for pending work once a command has changed', () => {
  const run = finished('a', ['x'], { state: 'pending', verification });
  expect(describePass(run, { commands, runs })).toBe('Verify passed');
  for (const now of [{ ...commands, command: 'make all' }, { ...commands, setup: 'make deps' }, null])
    expect(describePass(run, { commands: now, runs })).toBe('Not verified with the current commands');
});

test('a joint pass says when the other change has been undone', () => {
  const run = finished('a', ['x'], { state: 'landed', verification, together: { runIds: ['b'] } });
  const beside = (own) => new Map([['b', finished('b', ['y'], undefined, { landed: own })]]);
  expect(describePass(run, { commands, runs: beside([landed]) })).toMatch(/^Verify passed with “.+”$/);
  expect(describePass(run, { commands, runs: beside([]) })).toContain('undone');
});

test('a pass after an unverified landing says which part is which', () => {
  const parts = { landed: [{ ...landed, unverified: true }, landed] };
  const run = finished('a', ['x'], { state: 'landed', verification }, parts);
  expect(describePass(run, { commands, runs })).toMatch(/latest work passed.*earlier work is unverified/);
});
