import { expectAccessible } from '../helpers/accessible.ts';
import { expect, test } from '../helpers/fixtures.ts';
import { call, delegate, play, turn, write } from '../helpers/play.ts';
import { review } from '../helpers/review-screen.ts';
import { NO_TERMINAL } from '../helpers/settings.ts';

const numbered = (changed: Record<number, string> = {}) =>
  Array.from({ length: 90 }, (_, index) => `${changed[index + 1] ?? `line ${index + 1};`}\n`).join('');
const edit = (path: string, oldText: string, newText: string) => call('edit_file', { path, oldText, newText });
const svg = (width: number) =>
  `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="8" onload="document.title='ran'"/>\n`;

test('the keys go through the changes that need a look first, and land one in place', async ({ open }) => {
  const app = await open({
    settings: NO_TERMINAL,
    files: { 'src/cart.js': numbered(), 'logo.svg': svg(8) },
    script: play({
      'Do both': [delegate('Write the guide', 'Fix the cart')],
      'Write the guide': [write('guide.md', '# Guide\n')],
      'Fix the cart': [edit('src/cart.js', 'line 45;', 'fixed;'), write('logo.svg', svg(16)), 'It adds up now.'],
    }),
  });
  await turn(app, 'Do both');
  const { screen, diffs, title, row, press } = review(app);
  await press('ControlOrMeta+Shift+D');
  await expect(title).toHaveText('Fix the cart');
  await expect(diffs).toContainText(/No tests run.*It adds up now\./s);

  await expect(diffs.getByText('line 42;')).toBeVisible();
  await expect(diffs.getByText('line 41;')).toBeHidden();
  await press('n', 'e');
  await expect(diffs.getByText('line 41;')).toBeVisible();
  await press('u');
  await expect(diffs.getByText('line 44;')).toHaveCount(2);
  await press('u', 'v');
  await expect(row('logo.svg')).toHaveAttribute('aria-selected', 'true');
  await expect(diffs.getByRole('figure')).toHaveText([/Before8 × 8/, /After16 × 8/]);
  await expect(screen.getByText('1 of 3 viewed')).toBeVisible();
  await expect(app.page).not.toHaveTitle('ran');
  await expectAccessible(app);

  await press('Shift+L');
  await expect(row(/Fix the cart/)).toContainText('Landed');
  expect(app.read('src/cart.js')).toBe(numbered({ 45: 'fixed;' }));
  await expect(title).toHaveText('Fix the cart');
  await press('j');
  await expect(title).toHaveText('Write the guide');

  await press('/');
  await app.page.keyboard.type('cart');
  await expect(screen.getByRole('treeitem')).toHaveText([/Fix the cart/, 'src', /cart\.js/]);
  await press('Escape', '?');
  await expect(app.page.getByRole('dialog', { name: 'Keys of the review' })).toContainText('Next hunk');
  await press('Escape');
  await expect(screen.getByRole('textbox', { name: 'Filter files' })).toHaveValue('');
  await press('Escape');
  await expect(app.composer).toBeFocused();
});

test("a turn shows the main agent's edits but not the user's, and a mark lasts until the diff changes", async ({
  launch,
}) => {
  const app = await launch({
    settings: { ...NO_TERMINAL, mode: 'run-it-yourself' },
    files: { 'a.js': numbered(), 'b.js': 'b;\n' },
    script: play({
      'Edit both': [edit('a.js', 'line 10;', 'first;'), write('b.js', 'B;\n')],
      'Hand it on': [delegate('Edit the end')],
      'Edit the end': [edit('a.js', 'line 80;', 'second;')],
      'Once more': [edit('a.js', 'line 20;', 'third;')],
    }),
  });
  await turn(app, 'Edit both');
  await app.button('Diff', app.chat.getByRole('listitem', { name: 'b.js' })).click();
  await expect(review(app).row('b.js')).toHaveAttribute('aria-selected', 'true');
  await expect(review(app).changedLines).toHaveText(['line 10;', 'first;', 'b;', 'B;']);
  await review(app).press('Escape');

  app.write('a.js', numbered({ 10: 'first;', 40: 'mine;' }));
  await turn(app, 'Hand it on');
  await app.button('Review changes').click();
  await expect(review(app).title).toHaveText('All that has landed');
  await expect(review(app).changedLines).toHaveText(['line 10;', 'first;', 'line 80;', 'second;', 'b;', 'B;']);
  for (const path of ['a.js', 'b.js']) await review(app).viewed(path).check();

  await app.restart();
  await app.button('Review changes').click();
  const { viewed, press } = review(app);
  await expect(viewed('a.js')).toBeChecked();
  await press('Escape');
  await turn(app, 'Once more');
  await app.button('Review changes').click();
  await expect(viewed('b.js')).toBeChecked();
  await expect(viewed('a.js')).not.toBeChecked();
});
