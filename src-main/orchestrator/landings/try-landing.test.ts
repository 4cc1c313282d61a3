import { expect, test } from 'vitest';
import { lines } from '../../worktrees/testing/world';
import { delegates, harness, writes } from '../testing/harness';

test('an author who calls no tool accepts a conflict that has no markers, and is never told to remove any', async () => {
  const h = await harness(
    {
      main: [delegates([{ goal: 'a' }]), 'done'],
      a: [
        writes('src/new', 'new'),
        writes('logo', '\0agent'),
        () => (h.write({ src: null, 'lib/a': lines(), logo: '\0user' }), 'ok'),
        'Keep both.',
      ],
    },
    { files: { 'src/a': lines(), logo: '\0' } },
  );
  await h.turn();
  const told = h.requestsOf('a')[3].last.text;
  expect(told).toContain('lib/new: the folder renamed src/ to lib/');
  expect(told).not.toContain('conflict markers');
  expect(h.run('a')).toMatchObject({ returned: { conflict: 1 }, landing: { state: 'landed' } });
  expect(h.contents()).toEqual({ 'lib/a': lines(), 'lib/new': 'new', logo: '\0user' });
});
