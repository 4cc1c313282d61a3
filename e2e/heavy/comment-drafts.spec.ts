import { expect, test } from '../helpers/fixtures.ts';
import { delegate, play, turn, write } from '../helpers/play.ts';
import { review } from '../helpers/review-screen.ts';
import { NO_TERMINAL } from '../helpers/settings.ts';

test('a half-written comment outlasts a quit and a crash', async ({ launch }) => {
  const app = await launch({
    settings: NO_TERMINAL,
    script: play({ 'Add tax': [delegate('Charge tax')], 'Charge tax': [write('tax.js', 'rate;\n')] }),
  });
  const box = () => review(app).diffs.getByRole('textbox', { name: 'Comment' });
  await turn(app, 'Add tax');
  await app.button('Review changes').click();
  await review(app).startComment('rate;');
  await box().fill('Which');
  await app.restart();
  await app.button('Review changes').click();
  await expect(box()).toHaveValue('Which');

  await box().fill('Which rate?');
  // A read is answered only once the writes before it have ended.
  await app.page.evaluate(`new Promise((resolve) => {
    const opening = indexedDB.open('lasting');
    opening.onsuccess = () => (opening.result.transaction('copies').objectStore('copies').count().onsuccess = () => resolve());
  })`);
  await app.kill();
  await app.start();
  await app.button('Review changes').click();
  await expect(box()).toHaveValue('Which rate?');
});
