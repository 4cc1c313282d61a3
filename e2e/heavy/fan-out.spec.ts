import { expectAccessible } from '../helpers/accessible.ts';
import { doubleClick, goes } from '../helpers/double-press.ts';
import { expect, test } from '../helpers/fixtures.ts';
import { answered, delegate, gitBytes, play, REFUSED, requestsOf, write } from '../helpers/play.ts';

test('a fan-out of a hundred is one grid, and Retry failed runs only those that failed', async ({ launch }) => {
  test.slow();
  const items = Array.from({ length: 100 }, (_, index) => `page-${index + 1}`);
  const broken = new Set(['page-7', 'page-42', 'page-99']);
  const itemOf = (goal: string) => /page-\d+/.exec(goal)![0];
  const app = await launch({
    settings: { mode: 'run-it-yourself', delegation: { maxConcurrent: 8 } },
    script: play({
      'Translate the site': [delegate({ goal: 'Translate {item} into French', forEach: items })],
      'Translate page': [
        ({ first }) => (broken.has(itemOf(first)) ? REFUSED : write(`fr/${itemOf(first)}.txt`, itemOf(first))),
      ],
    }),
  });
  const before = gitBytes(app);
  const fanOut = (await app.panel('Subagents')).getByRole('region', { name: 'Fan-out of 100' });
  await app.send('Translate the site');
  await expect(fanOut).toContainText('97 completed · 3 failed', { timeout: 400_000 });
  await answered(app, 'Translate the site');
  await expect(fanOut.getByRole('toolbar').getByRole('button')).toHaveCount(100);
  await expect(app.page.getByRole('article')).toHaveCount(0);
  expect(app.server.maxOpen).toBeLessThanOrEqual(8);
  expect(new Set(requestsOf(app, 'Translate page').map(({ system }) => system)).size).toBe(1);

  await app.button('page-42: Failed').click();
  await expect(app.card('page-42')).toContainText(REFUSED.error);
  await expectAccessible(app);
  const asked = requestsOf(app, 'Translate page').length;
  broken.clear();
  await doubleClick(app, app.button('Retry failed'), goes(app.button('Retry failed')));
  await expect(fanOut).toContainText('100 completed');
  expect(requestsOf(app, 'Translate page')).toHaveLength(asked + 3 * 2);
  expect(items.map((item) => app.read(`fr/${item}.txt`))).toEqual(items);
  expect(gitBytes(app)).toEqual(before);
});
