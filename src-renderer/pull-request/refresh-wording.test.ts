import { expect, test } from 'vitest';
import { refreshWording } from './refresh-wording';

const earlier = { title: 'Old', body: 'One change.\n\n**Verify:** It passed.' };
const fresh = { title: 'New', body: 'Two changes.\n\n**Verify:** `echo $&` has not passed.' };

test('a draft that the user has not touched is replaced', () => {
  expect(refreshWording(earlier, earlier, fresh)).toEqual(fresh);
});

test("the user's words stay, and only the line on verify is brought up to date", () => {
  const edited = { title: 'Mine', body: `${earlier.body}\n\nCloses #1` };
  expect(refreshWording(edited, earlier, fresh)).toEqual({
    title: 'Mine',
    body: 'One change.\n\n**Verify:** `echo $&` has not passed.\n\nCloses #1',
  });
  const own = { title: 'Mine', body: 'All mine.' };
  expect(refreshWording(own, earlier, fresh)).toEqual(own);
});
