import { expect, test } from 'vitest';
import { grouped } from './text';

test.each([0, 7, 999, 1000, 12_345, 999_999, 1_000_000, -1234, 0.5, 1234.125])(
  '%d is written as in English',
  (count) => {
    expect(grouped(count)).toBe(count.toLocaleString('en-US'));
  },
);
