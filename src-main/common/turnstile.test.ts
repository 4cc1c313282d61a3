import { expect, test } from 'vitest';
import { openTurnstile, turnstile } from './turnstile';

/** How many of these callers went through in each turn of the event loop. */
async function groupsOf(enter: () => Promise<void>, callers: number) {
  const groups: number[] = [];
  let isNewTurn = true;
  const pass = () => {
    if (isNewTurn) {
      groups.push(0);
      isNewTurn = false;
      process.nextTick(() => (isNewTurn = true));
    }
    groups[groups.length - 1]++;
  };
  await Promise.all(Array.from({ length: callers }, () => enter().then(pass)));
  return groups;
}

test('lets through one caller in each turn, or as many as it is told', async () => {
  expect(await groupsOf(turnstile(), 3)).toEqual([1, 1, 1]);
  expect(await groupsOf(turnstile(3), 7)).toEqual([3, 3, 1]);
});

test('room that a past turn left over does not count for the next', async () => {
  const enter = turnstile(3);
  await enter();
  expect(await groupsOf(enter, 4)).toEqual([3, 1]);
});

test('an open turnstile holds up only those who find someone ahead', async () => {
  const enter = openTurnstile();
  let turns = 0;
  setImmediate(() => turns++);
  const passed = [1, 2, 3].map(() => enter().then(() => turns));
  expect(await Promise.all(passed)).toEqual([0, 1, 1]);
  expect(await groupsOf(enter, 3)).toEqual([1, 1, 1]);
});
