import { expectAccessible } from '../helpers/accessible.ts';
import { expect, test } from '../helpers/fixtures.ts';
import { delegate, play, requestsOf, turn, write } from '../helpers/play.ts';
import { NO_TERMINAL } from '../helpers/settings.ts';

/** The first and the last line are far enough apart for a hunk each. */
const prices = (first: string, last: string) => `${first}\r\n${'same\r\n'.repeat(10)}${last}`;

const script = play({
  'Change the prices': [delegate('Raise them')],
  'Raise them': [write('prices.txt', prices('high', 'higher')), write('tax.txt', 'tax\n'), write('rate.txt', '7\n')],
  'Make it eight': [write('rate.txt', '8\n')],
  'Reports from': [],
});
const files = { 'prices.txt': prices('low', 'lower') };

test('a hunk and a file land by themselves, are undone and redone, and the rest follows', async ({ open }) => {
  const app = await open({ settings: NO_TERMINAL, files, script });
  await turn(app, 'Change the prices');
  await app.button('Review', app.card('Raise them')).click();
  const review = app.page.getByRole('dialog', { name: 'Review' });
  const header = review.getByRole('group', { name: 'This change' });
  const folder = () => ['prices.txt', 'rate.txt', 'tax.txt'].map((path) => app.read(path));

  await review.getByRole('checkbox', { name: 'Select hunk 2 of prices.txt' }).check();
  await review.getByRole('checkbox', { name: 'Select rate.txt' }).first().check();
  await expect(review.getByRole('checkbox', { name: 'Select prices.txt' }).first()).toBeChecked({
    indeterminate: true,
  });
  await expect(header).toContainText('1 file and 1 hunk');
  await expectAccessible(app);
  await app.button('Land selected', header).click();
  await expect(review).toContainText('Landed so far: prices.txt (in part), rate.txt.');
  expect(folder()).toEqual([prices('low', 'higher'), '7\n', null]);

  await app.button('Undo the landed part', header).click();
  await expect(header).toContainText(/Pending review.*3 files/);
  expect(folder()).toEqual([files['prices.txt'], null, null]);
  await app.button('Redo', header).click();
  await expect(header).toContainText(/Partly landed.*2 files/);
  await app.button('Land the rest', header).click();
  await expect.poll(folder).toEqual([prices('high', 'higher'), '7\n', 'tax\n']);
});

test('a selection that the work has outdated does not turn into landing the whole', async ({ open }) => {
  const app = await open({ settings: NO_TERMINAL, files, script });
  await turn(app, 'Change the prices');
  await app.button('Review', app.card('Raise them')).click();
  const review = app.page.getByRole('dialog', { name: 'Review' });
  const header = review.getByRole('group', { name: 'This change' });
  const rate = review.getByRole('checkbox', { name: 'Select rate.txt' }).first();
  await rate.check();
  await app.button('Ask for changes', header).click();
  await header.getByRole('textbox').fill('Make it eight');
  await app.page.keyboard.press('Enter');

  await expect(header).toContainText('The work has changed. Select again.');
  await expect(app.button('Land', header)).toBeHidden();
  await app.page.keyboard.press('Shift+L');
  await app.button('Whole change', header).click();
  await rate.check();
  await app.button('Land selected', header).click();
  await expect(app.button('Land the rest', header)).toBeVisible();
  expect([app.read('rate.txt'), app.read('tax.txt')]).toEqual(['8\n', null]);

  await app.resize(900, 600);
  await expect(app.button('Whole change', header)).toBeInViewport({ ratio: 1 });
  await app.button('Discard the rest', header).click();
  await expect(header).toContainText(/Discarded.*2 files.*Land the rest/);
  await expect(app.button('Undo', header)).toBeHidden();
});

test('a part that fails verify keeps its ticks, and lands once it has what it needs', async ({ open }) => {
  test.skip(process.platform === 'win32', 'The command is for a POSIX shell.');
  const verifyCommand = 'test ! -e tax.txt || cat rate.txt';
  const app = await open({ settings: { ...NO_TERMINAL, landing: { verifyCommand } }, files, script });
  await turn(app, 'Change the prices');
  await app.button('Review', app.card('Raise them')).click();
  const review = app.page.getByRole('dialog', { name: 'Review' });
  const asked = requestsOf(app, 'Raise them').length;

  await review.getByRole('checkbox', { name: 'Select tax.txt' }).first().check();
  await app.button('Land selected', review).click();
  await expect(review).toContainText(
    /The selected part fails verify by itself.*Selected: tax.txt.*rate.txt: No such file/s,
  );
  await expect(review.getByRole('group', { name: 'This change' })).toContainText(/Pending review.*did not pass verify/);
  expect([app.read('tax.txt'), requestsOf(app, 'Raise them').length]).toEqual([null, asked]);

  await review.getByRole('checkbox', { name: 'Select rate.txt' }).first().check();
  // With the clock stopped, the two strokes are a double one however long the landing takes.
  await app.page.evaluate('{ const now = performance.now(); performance.now = () => now; } 0');
  await app.page.keyboard.press('Shift+L');
  await expect(review).toContainText('Landed so far: rate.txt, tax.txt. Verify passed without the rest.');
  await expect(app.button('Land the rest', review)).toBeEnabled();
  await app.page.keyboard.press('Shift+L');
  await app.page.evaluate('delete performance.now');
  await app.button('Discard the rest', review).click();
  await expect(review).toContainText('The rest, in prices.txt, was discarded.');
  expect([app.read('tax.txt'), app.read('prices.txt')]).toEqual(['tax\n', files['prices.txt']]);
});
