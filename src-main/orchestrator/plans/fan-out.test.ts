import { expect, test } from 'vitest';
import { delegates, harness, never } from '../testing/harness';
import { onPlan } from './testing/planning';

const tasks = (...goals: string[]) => goals.map((goal) => ({ goal }));
const above = (askAbove: number, others = {}) => ({ settings: { delegation: { askAbove, ...others } } });
const waitingGoals = (h) => h.conversation.plans.waiting?.tasks.map(({ goal }) => goal);

test.each([
  ['three tasks', tasks('a', 'b', 'c'), false],
  ['four tasks', tasks('a', 'b', 'c', 'd'), true],
  ['four items', [{ goal: '{item}', forEach: ['a', 'b', 'c', 'd'] }], true],
  ['three attempts and their judge', [{ goal: 'a', attempts: 3 }], true],
])('with a limit of 3, %s', async (_name, given, asks) => {
  const h = await harness({ main: [delegates(given), 'Done.'], '*': ['Ok.'] }, above(3));
  await h.turn();
  expect([h.all().length, h.conversation.plans.waiting?.askAbove]).toEqual(asks ? [0, 3] : [3, undefined]);
});

test('the calls of one step count together, and make one plan', async () => {
  const calls = [tasks('a', 'b'), tasks('c')].flatMap((each) => delegates(each).calls);
  const h = await harness({ main: [{ calls }, 'Done.'], '*': ['Ok.'] }, above(2));
  await h.turn();
  expect([h.all(), h.journal.all('plan_proposed').length, waitingGoals(h)]).toEqual([[], 1, ['a', 'b', 'c']]);
  await onPlan(h).approve();
  expect(h.all().map(({ state }) => state)).toEqual(Array(3).fill('completed'));
});

test('runs that are still at work count, and runs that have ended do not', async () => {
  const main = [delegates(tasks('a', 'b')), delegates(tasks('slow'), { background: true }), delegates(tasks('c', 'd'))];
  const h = await harness({ main, slow: [{ text: 'Working', hold: never }], '*': ['Ok.'] }, above(2));
  await h.send();
  await h.until(() => h.journal.all('main_ended').length > 0);
  await expect.poll(() => h.conversation.info().status).toBe('waiting');
  expect([h.all().length, waitingGoals(h)]).toEqual([3, ['c', 'd']]);
  await h.stop();
  expect(h.conversation.info().status).toBe('plan');
});

test('while a plan waits, a smaller call revises it and does not start beside it', async () => {
  const h = await harness({ main: [delegates(tasks('a', 'b', 'c')), delegates(tasks('a'))] }, above(2));
  await h.turn();
  await h.turn('Only a');
  expect([h.all(), waitingGoals(h)]).toEqual([[], ['a']]);
});

test('a subagent cannot ask, so its large fan-out is refused and its card says so', async () => {
  const h = await harness(
    { main: [delegates(tasks('lead')), 'Done.'], lead: [delegates(tasks('a', 'b', 'c')), ({ results }) => results[0]] },
    above(2, { maxDepth: 2 }),
  );
  await h.turn();
  expect(h.all()).toMatchObject([
    { summary: expect.stringContaining('you cannot ask'), notes: [expect.stringContaining('More than 2 subagents')] },
  ]);
});
