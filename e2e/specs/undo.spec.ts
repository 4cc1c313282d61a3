import { expect, test } from '../app.ts';
import { expectAccessible } from '../helpers/accessible.ts';
import { change, delegate, play, shell, turn, write } from '../play.ts';

test("Undo asks about each file that may be the user's, Redo reverses it, and risky work waits", async ({ launch }) => {
  const app = await launch({
    settings: { mode: 'hands-off' },
    files: {
      '.gitignore': 'coverage/\n',
      'price.txt': 'old\n',
      'format.sh': 'echo tidy > style.txt; mkdir -p coverage; echo ok > coverage/index.html\n',
    },
    script: play({
      'Tidy up': [write('notes.md', 'Tidied\n'), shell('sh format.sh'), delegate('Raise the price')],
      'Raise the price': [write('price.txt', 'high\n')],
      'Start clean': [delegate('Stash it')],
      'Stash it': [shell('git stash -u')],
    }),
  });
  const { page } = app;
  const dialog = page.getByRole('dialog', { name: 'Undo this turn?' });
  const files = () => ['notes.md', 'style.txt', 'price.txt'].map((path) => app.read(path));
  await app.resize(900, 600);
  await turn(app, 'Tidy up');
  app.write('price.txt', 'high, and mine\n');

  await test.step('only what is surely the agents’ is ticked', async () => {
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
    expect(files()).toEqual([null, 'tidy\n', 'high, and mine\n']);
  });

  await test.step('the rest goes when it is ticked, and each undo is redone', async () => {
    await app.button('Undo turn').click();
    for (const name of ['style.txt', 'price.txt']) await dialog.getByRole('checkbox', { name }).check();
    await app.button('Undo turn', dialog).click();
    await expect(app.chat).toContainText('This turn was undone');
    expect(files()).toEqual([null, null, 'old\n']);
    await app.button('Redo turn').click();
    await expect(app.chat).toContainText('still changes 2 files');
    await app.button('Redo turn').click();
    await expect(app.chat).toContainText('This turn changed 3 files');
    expect(files()).toEqual(['Tidied\n', 'tidy\n', 'high, and mine\n']);
  });

  await test.step("a stash that takes the user's work waits, even in Hands Off", async () => {
    await turn(app, 'Start clean');
    await app.panel('Changes');
    await expect(change(app, 'Stash it')).toContainText(/Waits for you.*takes back work in .*price.txt/);
    await expect(app.button('Land all')).toBeDisabled();
    expect(app.read('price.txt')).toBe('high, and mine\n');
  });
});
