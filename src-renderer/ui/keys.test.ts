import { expect, test } from 'vitest';
import { isEnter, keyOf } from './keys';

test.each([
  ['s', 'KeyS', 'S'],
  ['S', 'KeyS', 'S'],
  ['ы', 'KeyS', 'S'],
  ['o', 'KeyS', 'O'],
  ['ü', 'BracketLeft', 'Ü'],
])('%s on the key %s is read as %s', (key, code, read) => {
  expect(keyOf({ key, code })).toBe(read);
});

test("an input method's Enter is not the user's", () => {
  const counts = (isComposing: boolean) => isEnter({ key: 'Enter', nativeEvent: { isComposing } });
  expect([counts(false), counts(true)]).toEqual([true, false]);
});
