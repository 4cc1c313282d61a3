import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { type Admission, Throttle } from './throttle';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** A provider that was serving two requests when it refused a third for ten seconds. */
async function afterRefusal() {
  const throttle = new Throttle(1000);
  const controller = new AbortController();
  const admitted: string[] = [];
  const admissions: Admission[] = [];
  let ticket = 0;
  const enter = async (name: string, urgent = false) => {
    const admission = await throttle.enter(urgent, ticket++, controller.signal, { model: 'm' });
    if (!admission) return;
    admitted.push(name);
    admissions.push(admission);
  };
  const finishOne = async () => {
    admissions.shift()![Symbol.dispose]();
    await vi.advanceTimersByTimeAsync(0);
  };
  await Promise.all([enter('a'), enter('b'), enter('c')]);
  const until = admissions[0].refused(10_000)!;
  await finishOne();
  admitted.length = 0;
  return { enter, finishOne, admitted, controller, wait: until - Date.now() };
}

test('nothing starts during a cool-down, and then only as many as were being served', async () => {
  const { enter, finishOne, admitted, wait } = await afterRefusal();
  for (const name of ['d', 'e', 'f']) void enter(name);
  await finishOne();
  await finishOne();
  await vi.advanceTimersByTimeAsync(wait - 1);
  expect(admitted).toEqual([]);
  await vi.advanceTimersByTimeAsync(1);
  expect(admitted).toEqual(['d', 'e']);
});

test('a cool-down is never shorter than asked, and its length varies', async () => {
  const waits = await Promise.all(Array.from({ length: 10 }, async () => (await afterRefusal()).wait));
  expect(Math.min(...waits)).toBeGreaterThanOrEqual(10_000);
  expect(new Set(waits).size).toBeGreaterThan(1);
});

test('an urgent request goes ahead of those that are queued', async () => {
  const { enter, finishOne, admitted, wait } = await afterRefusal();
  void enter('subagent');
  void enter('user', true);
  await vi.advanceTimersByTimeAsync(wait);
  await finishOne();
  expect(admitted).toEqual(['user']);
  await finishOne();
  expect(admitted).toEqual(['user', 'subagent']);
});

test('the limit rises again while the provider refuses nothing', async () => {
  const { enter, admitted, wait } = await afterRefusal();
  for (let index = 0; index < 50; index++) void enter(`${index}`);
  await vi.advanceTimersByTimeAsync(wait + 10_000);
  expect(admitted).toHaveLength(50);
  expect(vi.getTimerCount()).toBe(0);
});

test('an abort empties the queue and leaves no timer', async () => {
  const { enter, admitted, controller } = await afterRefusal();
  const waiting = [enter('d'), enter('e')];
  expect(vi.getTimerCount()).toBe(1);
  controller.abort();
  await Promise.all(waiting);
  expect(admitted).toEqual([]);
  expect(vi.getTimerCount()).toBe(0);
});
