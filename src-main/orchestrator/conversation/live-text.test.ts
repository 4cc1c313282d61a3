import fc from 'fast-check';
import { expect, test } from 'vitest';
import { LiveText } from './live-text';

test('whatever is added, cleared or watched, the deltas rebuild exactly the text that is on screen', () => {
  const runId = fc.constantFrom(null, 'a', 'b');
  const step = fc.oneof(
    fc.record({ add: fc.string({ minLength: 1 }), runId }),
    fc.record({ clear: runId }),
    fc.record({ read: fc.uniqueArray(runId) }),
  );
  fc.assert(
    fc.property(fc.array(step, { maxLength: 40 }), (steps) => {
      const live = new LiveText();
      const read = live.reader();
      const [truth, shown] = [new Map(), new Map()];
      for (const each of steps) {
        if ('add' in each) {
          live.add(each.runId, 'text', each.add);
          truth.set(each.runId, (truth.get(each.runId) ?? '') + each.add);
        } else if ('clear' in each) {
          live.clear(each.clear);
          truth.delete(each.clear);
        } else {
          for (const delta of read(each.read))
            shown.set(delta.runId, (shown.get(delta.runId) ?? '').slice(0, delta.offset) + delta.text);
          for (const id of [null, 'a', 'b'] as const)
            expect(shown.get(id) ?? '').toBe(each.read.includes(id) ? (truth.get(id) ?? '') : '');
        }
      }
    }),
    { seed: 3 },
  );
});

test('a flood of terminal output keeps only its end', () => {
  const live = new LiveText();
  for (let line = 0; line < 50_000; line++) live.add('a', 'terminal', `${line}\n`);
  const [{ text }] = live.reader()(['a']);
  expect([text.length < 20_000, text.endsWith('49999\n')]).toEqual([true, true]);
});
