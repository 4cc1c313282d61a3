import { inflateSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { looseForm } from './loose-object';

test.each([0, 1, 255, 256, 4085, 4086, 40_000])(
  '%d bytes come back whole through zlib, in one block if they fit',
  async (size) => {
    for (const fill of [0, 0xff, 'some words ']) {
      const object = Buffer.alloc(size, fill);
      const loose = await looseForm(object);
      expect(inflateSync(loose).equals(object)).toBe(true);
      expect(loose.length).toBeLessThanOrEqual(4096);
    }
  },
);
