import { expect, test } from 'vitest';
import { landsWithoutReview, needsApproval, POLICIES } from './policy';

const KINDS = ['change', 'command', 'leave-sandbox', 'mcp', 'subagent-terminal'] as const;
const askedIn = (mode, isConfined) => KINDS.filter((kind) => needsApproval(POLICIES[mode], kind, isConfined));

test.each(['read-only', 'work-along'])('%s asks before everything, sandbox or not', (mode) => {
  expect([askedIn(mode, true), askedIn(mode, false)]).toEqual([KINDS, KINDS]);
});

test('Run It Yourself asks only before what a sandbox does not hold', () => {
  expect(askedIn('run-it-yourself', true)).toEqual(['leave-sandbox', 'mcp']);
  expect(askedIn('run-it-yourself', false)).toEqual(['command', 'leave-sandbox', 'mcp', 'subagent-terminal']);
});

test('Hands Off never asks', () => {
  expect([askedIn('hands-off', true), askedIn('hands-off', false)]).toEqual([[], []]);
});

test.each([
  ['read-only', false, false],
  ['work-along', false, true],
  ['run-it-yourself', true, true],
  ['hands-off', true, true],
])('in %s, clean work lands by itself in a project: %s, and in a scratch folder: %s', (mode, inProject, inScratch) => {
  const policy = POLICIES[mode];
  expect([landsWithoutReview(policy, false), landsWithoutReview(policy, true)]).toEqual([inProject, inScratch]);
});
