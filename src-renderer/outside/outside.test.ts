import { expect, test } from 'vitest';
import { endingOf } from '../../src-shared/log/command-ending';
import type { EventBody } from '../../src-shared/log/events';
import { knownCostOf } from '../../src-shared/log/outside-words';
import { draftOf, editOf, withAttempts } from '../plan/task-draft';
import { queued, replied, run, said, transcriptOf } from '../testing/events';

const outside = { name: 'Codex', version: '2.13.0', limits: [] };
const listed = (...states: ('pending' | 'completed')[]): EventBody => ({
  type: 'checklist_changed',
  runId: null,
  checklist: states.map((state) => ({ text: 'Step', state })),
});
const answered = (facts: object) => ({ ...replied({ model: 'codex/default' }), outside: true, ...facts }) as EventBody;

test("the main agent's checklist is one row for each turn, which is ticked off in place", () => {
  const { items } = transcriptOf(
    ...said('one'),
    listed('pending'),
    replied({ text: 'Working.' }),
    listed('completed'),
    ...said('two'),
    listed('pending'),
  );
  const rows = items.map((item) => (item.kind === 'checklist' ? item.checklist[0]?.state : item.kind));
  expect(rows).toEqual(['user', 'completed', 'reply', 'user', 'pending']);
});

test("the context meter takes an outside agent's own count, and never its usage", () => {
  const counted = answered({ contextUsed: 400, contextWindow: 2000 });
  expect(transcriptOf(counted, answered({})).context).toMatchObject({ tokens: 400, window: 2000 });
  expect(transcriptOf(replied({}), answered({})).context).toBeNull();
});

test("an outside run's cost of zero is believed only once the run has completed", () => {
  const usage = { inputTokens: 10, outputTokens: 0, costUsd: 0 };
  const states = ['running', 'aborted', 'completed'] as const;
  expect(states.map((state) => knownCostOf(run('a', { outside, state, usage })))).toEqual([null, null, 0]);
  expect(knownCostOf(run('a', { state: 'running', usage }))).toBe(0);
});

test('a run that is resumed on another model no longer names its outside agent', () => {
  const before = [queued('a', { model: 'codex/default' }), { type: 'outside_started', runId: 'a', outside } as const];
  const resumedOn = (model?: string) =>
    transcriptOf(...before, { type: 'run_started', runId: 'a', isolation: null, model }).runs.get('a')?.outside;
  expect([resumedOn(), resumedOn('local/scripted')]).toEqual([outside, undefined]);
});

test('a command whose exit code was not reported is no failure', () => {
  const ending = endingOf({ command: 'ls', exitCode: null, isUnreported: true }, run('a'));
  expect(ending).toEqual({ words: 'exit code not reported', failed: false });
});

test("the plan's editor keeps one model for each attempt as their number changes", () => {
  const task = { goal: 'Try', waitsFor: [], models: ['claude', 'codex'] };
  const draft = draftOf(task);
  const editWith = (attempts: number) => editOf(task, { ...draft, ...withAttempts(draft, attempts) });
  expect([2, 3, 1].map(editWith)).toEqual([
    {},
    { models: ['claude', 'codex', 'codex'] },
    { model: 'claude', attempts: 1 },
  ]);
});
