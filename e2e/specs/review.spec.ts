import type { Locator } from '@playwright/test';
import { expectAccessible } from '../helpers/accessible.ts';
import type { App } from '../helpers/app.ts';
import { doubleClick, goes, shows } from '../helpers/double-press.ts';
import { expect, test } from '../helpers/fixtures.ts';
import {
  answered,
  change,
  delegate,
  followUp,
  openCard,
  play,
  requestsOf,
  shell,
  turn,
  write,
} from '../helpers/play.ts';
import { NO_TERMINAL } from '../helpers/settings.ts';
import { gate } from '../model-server/server.ts';

/** Ten lines, so that the first and the last can change with no conflict between them. */
const ten = (first: string, last = 'end') => `${first}\n${'same\n'.repeat(8)}${last}\n`;

test.describe('two subagents that change one line', () => {
  const project = (hold?: Promise<void>) => ({
    settings: NO_TERMINAL,
    files: { 'price.txt': ten('old') },
    script: play({
      'Change the price': [write('log.txt', 'Asked\n'), delegate('Raise it', 'Lower it')],
      'Raise it': [write('price.txt', ten('high')), { text: 'Raised.', hold }],
      'Lower it': [write('price.txt', ten('low')), { text: 'Lowered.', hold }],
      'Your changes conflict with others made meanwhile, in price.txt': [write('price.txt', ten('fair'))],
    }),
  });

  /** Lands the first, which sends the second back to its author. */
  async function landAll(app: App): Promise<void> {
    await app.send('Change the price');
    await app.button('Allow once').click();
    await answered(app, 'Change the price');
    await app.panel('Changes');
    await doubleClick(app, app.button('Land all'), shows(app.button('Undo', change(app, 'Raise it'))));
    await expect(change(app, 'Lower it')).toContainText(/Pending review.*went back to its author to settle a conflict/);
  }

  test('are pointed out while they are still at work', async ({ open }) => {
    const app = await open(project(gate().promise));
    await app.send('Change the price');
    await app.button('Allow once').click();
    await expect(await app.panel('Changes')).toContainText(
      /touch the same file.*price.txt: (Raise it, Lower it|Lower it, Raise it)/,
    );
  });

  test('end with the second resolving the conflict, and that waits for review', async ({ open }) => {
    const app = await open(project());
    await landAll(app);
    expect(app.read('price.txt')).toBe(ten('high'));
    await app.button('Land', change(app, 'Lower it')).click();
    await expect(change(app, 'Lower it')).toContainText('Landed');
    expect(app.read('price.txt')).toBe(ten('fair'));
  });

  test("are undone with their turn and the main agent's edit, and the user's own edit stays", async ({ open }) => {
    const app = await open(project());
    const { page } = app;
    await landAll(app);
    await app.button('Land', change(app, 'Lower it')).click();
    await expect(change(app, 'Lower it')).toContainText('Landed');
    app.write('price.txt', ten('fair', 'my end'));
    await app.button('Undo turn').click();
    await app.button('Undo turn', page.getByRole('dialog')).click();
    await expect(change(app, 'Raise it')).toContainText('Undone');
    expect([app.read('price.txt'), app.read('log.txt')]).toEqual([ten('old', 'my end'), null]);
  });
});

test.describe("a conflict with the user's edit that its author leaves unresolved", () => {
  const project = {
    settings: NO_TERMINAL,
    files: { 'tax.txt': ten('old') },
    script: play({
      'Change the tax': [delegate('Set the tax')],
      'Set the tax': [write('tax.txt', ten('theirs', 'their end'))],
    }),
  };

  /** Lands the subagent's work over the user's edit, in a small window. Its author gets two chances. */
  async function landOverMine(app: App): Promise<Locator> {
    const tax = change(app, 'Set the tax');
    await turn(app, 'Change the tax');
    await app.resize(900, 600);
    await app.panel('Changes');
    await expect(app.button('Land', tax)).toBeInViewport();
    app.write('tax.txt', ten('mine'));
    await app.button('Land', tax).click();
    await expect.poll(() => requestsOf(app, 'Set the tax').length).toBe(4);
    await expect(app.button('Stop')).toBeHidden();
    await expect(tax).toContainText(/Conflict.*conflicts with changes to tax.txt/);
    return tax;
  }

  test("stays for the user to settle, and leaves the user's file alone", async ({ open }) => {
    const app = await open(project);
    const tax = await landOverMine(app);
    expect(app.read('tax.txt')).toBe(ten('mine'));
    await expectAccessible(app);
    await app.button('Retry landing', tax).click();
    await expect(app.button('Retry landing', tax)).not.toHaveAttribute('aria-busy');
    expect(requestsOf(app, 'Set the tax')).toHaveLength(4);
  });

  test('is settled for either side, with no further request to the model', async ({ open }) => {
    const app = await open(project);
    const tax = await landOverMine(app);
    await doubleClick(app, app.button('Keep my lines', tax), shows(app.button('Undo', tax)));
    await expect(tax).toContainText('Landed');
    expect(app.read('tax.txt')).toBe(ten('mine', 'their end'));
    await app.button('Undo', tax).click();
    await expect(tax).toContainText('Undone');
    expect(app.read('tax.txt')).toBe(ten('mine'));

    await app.button('Land after all', tax).click();
    await doubleClick(app, app.button("Take the subagent's", tax), shows(app.button('Undo', tax)));
    await expect(tax).toContainText('Landed');
    expect(app.read('tax.txt')).toBe(ten('theirs', 'their end'));
    expect(requestsOf(app, 'Set the tax')).toHaveLength(4);
  });
});

test('Ask for changes keeps its words across tabs, and sends the work back', async ({ open }) => {
  const app = await open({
    settings: NO_TERMINAL,
    script: play({
      'Add a flag': [delegate('Add flag b')],
      'Add flag b': [write('b.flag', 'b\n')],
      'Use a capital': [write('b.flag', 'B\n')],
    }),
  });
  const { page } = app;
  const b = change(app, 'Add flag b');
  await turn(app, 'Add a flag');
  await app.panel('Changes');
  await app.button('Ask for changes', b).click();
  await page.keyboard.type('Use a capital');
  await app.panel('Log');
  await app.panel('Changes');
  await expect(b.getByRole('textbox', { name: 'Send back' })).toHaveValue('Use a capital');
  await b.getByRole('textbox', { name: 'Send back' }).press('Enter');
  await expect(b.getByText('B', { exact: true })).toBeVisible();
  await expect(app.button('Stop')).toBeHidden();
});

test('what has landed can be undone while a follow-up waits for review', async ({ open }) => {
  const app = await open({
    settings: NO_TERMINAL,
    script: play({
      'Get a greeting': [delegate('Greet the user')],
      'Greet the user': [write('greeting.txt', 'Hello\n')],
      'Add a farewell': [write('farewell.txt', 'Adieu\n')],
    }),
  });
  await turn(app, 'Get a greeting');
  const card = await openCard(app, 'Greet the user');
  await app.button('Land', card).click();
  await expect(card).toContainText('Landed');
  await followUp(card, 'Add a farewell');
  await expect(card).toContainText('Pending review');
  await expect(app.button('Stop')).toBeHidden();
  await expect(app.chat.getByRole('list', { name: 'Files of this turn' }).last()).toContainText('greeting.txt');
  await doubleClick(app, app.button('Undo earlier work', card), goes(app.button('Undo earlier work', card)));
  await expect(card).toContainText('Undone');
  expect([app.read('greeting.txt'), app.read('farewell.txt')]).toEqual([null, null]);
});

test("a stash that takes the user's work waits for review, even in Hands Off", async ({ open }) => {
  const app = await open({
    settings: { mode: 'hands-off' },
    files: { 'price.txt': 'old\n' },
    script: play({ 'Start clean': [delegate('Stash it')], 'Stash it': [shell('git stash -u')] }),
  });
  app.write('price.txt', 'high, and mine\n');
  await turn(app, 'Start clean');
  await app.panel('Changes');
  await expect(change(app, 'Stash it')).toContainText(/Waits for you.*takes back work in .*price.txt/);
  await expect(app.button('Land all')).toBeDisabled();
  expect(app.read('price.txt')).toBe('high, and mine\n');
});

test.describe("undoing a turn with files that may be the user's", () => {
  const project = {
    settings: { mode: 'hands-off' },
    files: {
      '.gitignore': 'coverage/\n',
      'price.txt': 'old\n',
      'format.sh': 'echo tidy > style.txt; mkdir -p coverage; echo ok > coverage/index.html\n',
    },
    script: play({
      'Tidy up': [write('notes.md', 'Tidied\n'), shell('sh format.sh'), delegate('Raise the price')],
      'Raise the price': [write('price.txt', 'high\n')],
    }),
  };
  const undoDialog = ({ page }: App) => page.getByRole('dialog', { name: 'Undo this turn?' });
  const filesOf = (app: App) => ['notes.md', 'style.txt', 'price.txt'].map((path) => app.read(path));

  /** The turn edits one file, changes another by a command and lands a third, which the user then edits too. */
  async function tidyUp(app: App): Promise<void> {
    await app.resize(900, 600);
    await turn(app, 'Tidy up');
    app.write('price.txt', 'high, and mine\n');
  }

  test("ticks only what is surely the agents'", async ({ open }) => {
    const app = await open(project);
    const dialog = undoDialog(app);
    await tidyUp(app);
    await expect(app.chat.getByRole('listitem', { name: 'coverage/index.html' })).toContainText('ignored by git');
    await app.button('Undo turn').click();
    await expect(dialog.getByRole('checkbox', { name: 'notes.md' })).toBeChecked();
    await expect(
      dialog.getByRole('group', { name: 'Changed during a command' }).getByRole('checkbox'),
    ).not.toBeChecked();
    await app.button('Diff of price.txt', dialog).click();
    await expect(dialog.getByRole('group', { name: 'Edited since' })).toContainText('high, and mine');
    await expectAccessible(app);
    await app.button('Undo turn', dialog).click();
    await expect(app.chat).toContainText('This turn was partly undone, and still changes 2 files');
    expect(filesOf(app)).toEqual([null, 'tidy\n', 'high, and mine\n']);
  });

  test('takes the rest when it is ticked, and Redo reverses each undo in turn', async ({ open }) => {
    const app = await open(project);
    const dialog = undoDialog(app);
    await tidyUp(app);
    await app.button('Undo turn').click();
    await expect(dialog.getByRole('checkbox', { name: 'notes.md' })).toBeChecked();
    await app.button('Undo turn', dialog).click();
    await expect(app.chat).toContainText('This turn was partly undone');

    await app.button('Undo turn').click();
    for (const name of ['style.txt', 'price.txt']) await dialog.getByRole('checkbox', { name }).check();
    await app.button('Undo turn', dialog).click();
    await expect(app.chat).toContainText('This turn was undone');
    expect(filesOf(app)).toEqual([null, null, 'old\n']);
    await app.button('Redo turn').click();
    await expect(app.chat).toContainText('still changes 2 files');
    await app.button('Redo turn').click();
    await expect(app.chat).toContainText('This turn changed 3 files');
    expect(filesOf(app)).toEqual(['Tidied\n', 'tidy\n', 'high, and mine\n']);
  });
});
