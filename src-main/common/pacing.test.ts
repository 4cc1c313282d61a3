import { expect, onTestFinished, test, vi } from 'vitest';
import { paced, pacedEach } from './pacing';

/** Steps that each take 6 ms by a stopped clock, and a log in which `|` marks a pass of the event loop. */
function slowSteps() {
  let now = 0;
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => now);
  const log: string[] = [];
  let pass = setImmediate(function mark() {
    log.push('|');
    pass = setImmediate(mark);
  });
  onTestFinished(async () => {
    clock.mockRestore();
    clearImmediate(pass);
    await new Promise(setImmediate);
  });
  const spend = (ms: number) => (now += ms);
  return { log, spend, step: (name: string) => paced(() => void (log.push(name), spend(6))) };
}

test('a loop yields each time that the budget is spent', async () => {
  const { log, step } = slowSteps();
  for (const name of 'abcde') await step(name);
  expect(log.join('')).toBe('ab|cd|e');
});

test('callers who come together share the budget, in order', async () => {
  const { log, step } = slowSteps();
  await Promise.all(['a', 'b', 'c', 'd', 'e'].map(step));
  expect(log.join('')).toBe('ab|cd|e');
});

test('steps that work later are let through by their estimates', async () => {
  const { log } = slowSteps();
  await Promise.all(['a', 'b', 'c'].map((name) => paced(() => Promise.resolve().then(() => log.push(name)), 5)));
  expect(log.join('')).toBe('ab|c');
});

test('a loop of short steps yields too, and reaches items that are added on the way', async () => {
  const { log, spend } = slowSteps();
  const items = new Set([0]);
  await pacedEach(items, (item) => {
    spend(0.1);
    log.push('.');
    if (item < 199) items.add(item + 1);
  });
  expect(
    log
      .join('')
      .split('|')
      .map(({ length }) => length),
  ).toEqual([128, 72]);
});

test("a step's result or failure goes to its own caller", async () => {
  const failing = paced(() => JSON.parse('{'));
  await expect(paced(() => 7)).resolves.toBe(7);
  await expect(failing).rejects.toThrow(SyntaxError);
});
