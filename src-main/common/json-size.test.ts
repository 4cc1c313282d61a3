import fc from 'fast-check';
import { expect, test } from 'vitest';
import { jsonSize } from './json-size';

test('it is the size of the list as JSON, the first time and when its items are known', () => {
  const item = fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 2, stringUnit: 'grapheme' }));
  fc.assert(
    fc.property(fc.array(item), (items) => {
      for (const list of [items, items.slice(1)]) expect(jsonSize(list)).toBe(Buffer.byteLength(JSON.stringify(list)));
    }),
    { seed: 1, numRuns: 50 },
  );
});
