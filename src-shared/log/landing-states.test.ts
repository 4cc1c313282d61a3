import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { TRANSITIONS } from './landing-states';

test('the docs show the table of transitions as it is', () => {
  const page = readFileSync(new URL('../../docs/landing.md', import.meta.url), 'utf8');
  const table = /^\| When .*\n.*\n((?:\|.*\n)+)/m.exec(page)[1];
  const states = (cell: string) => [...cell.matchAll(/`(\w+)`/g)].map(([, state]) => state);
  const rows = table
    .trim()
    .split('\n')
    .map((line) => {
      const [, when, from, to] = line.split('|');
      return { when: when.trim(), from: states(from), to: states(to) };
    });
  expect(rows).toEqual(Object.values(TRANSITIONS));
});
