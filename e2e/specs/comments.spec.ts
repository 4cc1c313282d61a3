import type { Locator } from '@playwright/test';
import { violationsIn } from '../helpers/accessible.ts';
import { type App, expect } from '../helpers/app.ts';
import { test } from '../helpers/fixtures.ts';
import { call, delegate, heard, latestOf, openCard, play, REFUSED, turn, write } from '../helpers/play.ts';
import { review as reviewOf } from '../helpers/review-screen.ts';
import { NO_TERMINAL } from '../helpers/settings.ts';

const cart = (tax: string, top = '') =>
  `${top}export function total(items) {\n  const sum = add(items);\n  ${tax}\n}\n`;
const files = { 'cart.js': cart('return sum;') };
const FIRST = cart('const tax = 0.2;\n  return sum * tax;');
const WORK = { 'Add tax': [delegate('Charge tax')], 'Charge tax': [write('cart.js', FIRST)] };

async function openReview(app: App): Promise<Locator> {
  await app.button('Review changes').click();
  const review = app.page.getByRole('dialog', { name: 'Review' });
  await expect(review.locator('[data-line]').first()).toBeVisible();
  return review;
}

async function sendComments(app: App, count: number): Promise<Locator> {
  await app.button(`Comments, ${count} unsent`).click();
  await app.button('Send comments').click();
  return app.page.getByRole('dialog', { name: 'Comments' });
}

test('comments go to the authors of their lines, and the next diff shows the rework', async ({ open }) => {
  const app = await open({
    files,
    settings: NO_TERMINAL,
    script: play({
      ...WORK,
      'Comment: Add <b>it</b>': [write('cart.js', cart('const tax = 0.2;\n  return sum * (1 + tax);', '// Cart\n'))],
      'Comment: Who calls this?': ['Only the till.'],
    }),
  });
  const { keyboard } = app.page;
  await turn(app, 'Add tax');
  const review = await openReview(app);
  const box = review.getByRole('textbox', { name: 'Comment' });

  await reviewOf(app).startComment('return sum * tax');
  await expect(box).toBeFocused();
  await keyboard.type('Add <b>it</b>');
  await keyboard.press('Escape');
  await keyboard.press('Escape');
  await openReview(app);
  await expect(box).toHaveValue('Add <b>it</b>');
  await box.press('Enter');
  await expect(review.getByRole('article', { name: 'Comment on line 4' })).toContainText('Unsent, for Charge tax');

  for (const key of ['ArrowDown', 'Shift+ArrowDown', 'c']) await keyboard.press(key);
  await expect(box).toBeFocused();
  await keyboard.type('Who?');
  await keyboard.press('Enter');
  const question = review.getByRole('article', { name: 'Comment on lines 1–2' });
  await expect(question).toContainText('Unsent, for Main agent');
  await app.button('Edit comment', question).click();
  await box.fill('Who calls this?');
  expect(await violationsIn(app.page, 'form[aria-label^=Edit]')).toEqual([]);
  await box.press('Enter');

  await expect(await sendComments(app, 2)).toBeHidden();
  await expect(app.button('Since your last look')).toHaveAttribute('aria-pressed', 'true');
  const added = review.locator('[data-line][data-line-type=change-addition]');
  await expect(added).toHaveText(['// Cart', 'return sum * (1 + tax);']);
  await expect(review.getByRole('article', { name: 'Comment on old line 4' })).toContainText('Outdated');
  await expect(review.getByRole('article', { name: 'Comment on lines 2–3' })).toContainText('Sent to Main agent');
  await app.button('Whole change').click();
  await expect(added).toHaveCount(3);

  await app.button('Close the review').click();
  await expect(app.chat).toContainText('To “Charge tax”cart.js:4: Add <b>it</b>');
  await expect(app.chat).toContainText('Only the till.');
  expect(heard(latestOf(app, 'Charge tax'))).toContain('cart.js:4\n4 |   return sum * tax;\nComment: Add <b>it</b>');
});

test('the mouse comments on one line after another, and on a range', async ({ open }) => {
  const app = await open({ files, settings: NO_TERMINAL, script: play(WORK) });
  await turn(app, 'Add tax');
  const review = await openReview(app);
  async function commentOn(where: string): Promise<void> {
    await review.getByPlaceholder(`Comment on ${where}`).fill('Why?');
    await app.page.keyboard.press('Enter');
    await expect(review.getByRole('article', { name: `Comment on ${where}` })).toBeVisible();
  }

  await reviewOf(app).startComment('return sum * tax');
  await commentOn('line 4');
  await reviewOf(app).startComment('const tax');
  await commentOn('line 3');
  await review.locator('[data-column-number="1"]').click();
  await review.locator('[data-column-number="2"]').click({ modifiers: ['Shift'] });
  await review.locator('[data-utility-button]').click();
  await commentOn('lines 1–2');
});

test("a reviewer's findings go on the lines, and those that the user takes go to the author", async ({ open }) => {
  const findings = [
    { path: 'cart.js', line: 4, severity: 'high', text: 'This returns only the tax.' },
    { path: 'till.js', line: 9, severity: 'low', text: 'There is no test.' },
  ];
  const app = await open({
    files,
    settings: NO_TERMINAL,
    script: play({ ...WORK, 'Review: ': [REFUSED], "A reviewer's finding": [] }),
  });
  await turn(app, 'Add tax');
  const review = await openReview(app);
  await app.button('Review with an agent').click();
  await expect(review.getByRole('alert')).toContainText('The review failed.');

  app.server.script = play({
    ...WORK,
    'Review: ': [call('read_file', { path: 'cart.js' }), JSON.stringify({ findings })],
    "A reviewer's finding": [],
    'Reports from': [],
  });
  await app.button('Resume the review').click();
  await expect(review).toContainText('The reviewer made 2 findings in this change.');
  await app.button('Dismiss', review.getByRole('article', { name: 'Finding on till.js' })).click();
  const finding = review.getByRole('article', { name: 'Finding on line 4' });
  await expect(finding).toContainText('High');
  await app.button('Add to comments', finding).click();

  await app.command('settings.set', { path: ['delegation', 'enabled'], value: false });
  const dialog = await sendComments(app, 1);
  await expect(dialog.getByRole('region', { name: 'To Charge tax' })).toContainText('Not sent. Delegation is off.');
  await app.command('settings.set', { path: ['delegation', 'enabled'], value: true });
  await app.button('Send comments').click();
  await expect(review.getByRole('article')).toContainText(['Sent to Charge tax']);
  await expect.poll(() => heard(latestOf(app, 'Charge tax'))).toContain('This returns only the tax.');

  await app.button('Close the review').click();
  await expect(await openCard(app, 'Review: ')).toContainText('Highcart.js:4This returns only the tax.Lowtill.js:9');
});
