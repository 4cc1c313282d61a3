import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createSample } from '../demo/sample.ts';
import { DEMO_PROMPT, demoScript, demoSettings } from '../demo/script.ts';
import { expect, test } from '../helpers/fixtures.ts';

let folder: string;
test.beforeAll(() => void (folder = realpathSync(mkdtempSync(join(tmpdir(), 'muster-demo-')))));
test.afterAll(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));

test('the demo goes from a plan, through a review, to commits', async ({ launch }) => {
  const existing = { home: join(folder, 'home'), project: join(folder, 'shop-api') };
  createSample(existing.project);
  mkdirSync(existing.home);
  const app = await launch({
    existing,
    script: demoScript(0),
    settings: ({ server, project }) => demoSettings(server.url, project),
  });
  await app.page.getByRole('switch', { name: 'Plan first' }).click();
  await app.send(DEMO_PROMPT);
  await expect(app.button('Approve and start')).toBeVisible();
  await app.button('Approve and start').click();
  await expect(app.chat).toContainText('Nothing is in your folder yet');

  await app.button('Review changes').click();
  const review = app.page.getByRole('dialog', { name: 'Review' });
  await app.button('Review with an agent').click();
  await expect(app.button('Add to comments', review)).toBeVisible();
  await app.button('Add to comments', review).click();
  await app.button('Comments, 1 unsent').click();
  await app.button('Send comments').click();
  await expect(review.locator('[data-line]', { hasText: 'test.todo(' })).toContainText('below zero');
  await app.button('Close the review').click();
  await expect(app.button('Stop')).toBeHidden();

  await app.button('Land all', await app.panel('Changes')).click();
  await expect.poll(() => app.status().trim().split('\n')).toHaveLength(3);
  await app.button('Commit changes').click();
  await expect(app.button('Commit')).toBeEnabled();
  await app.button('Commit').click();
  await expect(app.page.getByRole('dialog', { name: 'Commit' })).toBeHidden();
  expect(app.git('log', '--format=%s', '-3').trim().split('\n').toSorted()).toEqual(
    ['billing', 'cart', 'orders'].map((name) => `Test the ${name} service`),
  );
  expect(app.status()).toBe('');
});
