import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { machineSchema } from '../../src-shared/settings/machines';
import { fixture, PLAIN } from '../terminals/testing/fixture';
import { Leftovers } from './leftovers';

const settings = machineSchema.parse({ kind: 'ssh', host: 'box' });

test('only the notes that nobody holds are cleared, and each of them once', async () => {
  const { home } = fixture(PLAIN);
  const leftovers = new Leftovers(home);
  using _live = leftovers.note({ name: 'box', settings, id: '1111111111' });
  leftovers.note({ name: 'box', settings, id: '2222222222' })[Symbol.dispose]();
  leftovers.note({ name: 'box', settings, id: '3333333333' }).drop();
  writeFileSync(join(home, 'machines', 'torn.json'), '{"na');
  const cleared = [];
  for (const _ of [1, 2]) await new Leftovers(home).clearDead(async ({ id }) => void cleared.push(id));
  expect(cleared).toEqual(['2222222222']);
  expect(readdirSync(join(home, 'machines'))).toHaveLength(2);
});

test('a machine that is out of reach is tried at five starts', async () => {
  const { home } = fixture(PLAIN);
  const leftovers = new Leftovers(home);
  leftovers.note({ name: 'box', settings, id: '1111111111' })[Symbol.dispose]();
  let tries = 0;
  for (let start = 0; start < 7; start++) await leftovers.clearDead(() => Promise.reject(new Error(`Try ${++tries}`)));
  expect([tries, readdirSync(join(home, 'machines'))]).toEqual([5, []]);
});
