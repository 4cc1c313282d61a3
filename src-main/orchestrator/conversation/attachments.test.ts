import { expect, test } from 'vitest';
import { harness } from '../testing/harness';

test.each(['a.pdf', 'a.docx', 'a.png'])('an empty %s is not attached', async (name) => {
  const h = await harness({ main: ['ok'] });
  await expect(h.send('x', { uploads: [{ name, data: '' }] })).rejects.toThrow(`${name} cannot be read: it is empty`);
  expect(h.journal.events).toEqual([]);
});
