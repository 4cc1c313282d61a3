import { expect, test } from '../app.ts';
import { expectAccessible } from '../helpers/accessible.ts';
import { doubleClick, goes } from '../helpers/double-press.ts';
import { change, delegate, play, turn, write } from '../play.ts';

test.skip(process.platform === 'win32', 'The commands are for a POSIX shell.');

const script = play({
  'Add both': [delegate('Add a', 'Add b')],
  'Add a': [write('a', 'a\n')],
  'Add b': [write('b', 'b\n')],
  'One more': [delegate('Make c')],
  'Make c': [write('c', 'c\n')],
});

test('a mistyped verify command holds the work, the chat says why, and held work lands together', async ({
  launch,
}) => {
  const app = await launch({ script, settings: { mode: 'run-it-yourself', landing: { verifyCommand: 'tesst' } } });
  await turn(app, 'Add both');
  const held = app.chat.getByRole('note').filter({ hasText: '2 changes are held' });
  await expect(held).toContainText(/tesst.*not found/);
  await expectAccessible(app);

  await app.button('Open Settings', held).click();
  await app.page.getByLabel('Verify command', { exact: true }).fill('test -e a && test -e b && test ! -e c');
  await app.page.keyboard.press('Escape');
  await app.button('Review', held).click();
  await expect(change(app, 'Add a')).toContainText('Held, not verified');
  await doubleClick(app, app.button('Land together'), goes(app.button('Land together')));
  await expect(change(app, 'Add b')).toContainText(/Landed.*Verify passed/);
  await expect(held).toBeHidden();
  await app.button('Undo', change(app, 'Add a')).click();
  await expect.poll(() => [app.read('a'), app.read('b')]).toEqual([null, 'b\n']);

  await (await app.settings('Project')).getByLabel('When verify already fails').selectOption('Land it, unverified');
  await app.page.keyboard.press('Escape');
  await turn(app, 'One more');
  await expect(app.chat).toContainText('Landed, unverified');
  await expect(change(app, 'Make c')).toContainText('Landed, unverified');
});

test('a project proposes its verify command, and the check names what the workspace lacks', async ({ launch }) => {
  const app = await launch({ files: { Makefile: 'test:\n\tcat .env\n', '.gitignore': '.env\n' } });
  app.write('.env', 'A=1\n');
  await expect(app.page.getByRole('note').filter({ hasText: 'Going by Makefile' })).toContainText('make test');
  expect(app.savedSettings().projects).toBeUndefined();
  await app.button('Use and check').click();

  const check = app.page.getByRole('group', { name: 'Project check' });
  await expect(check.getByRole('listitem')).toContainText('lacks .env');
  await expectAccessible(app);
  await app.button('Include and check again').click();
  await expect(check).toContainText('make test passes in a fresh workspace');

  app.write('Makefile', 'test:\n\tsleep 600\n');
  await app.button('Check this project').click();
  await app.button('Stop the check').click();
  await expect(check).toContainText('The check was stopped');
});

test('work whose tests need a withheld secret is held, and lands once the user includes it', async ({ launch }) => {
  const app = await launch({
    script: play({ 'Use the key': [delegate('Read it')], 'Read it': [write('check.sh', 'cat .env\n')] }),
    files: { 'check.sh': 'true\n', '.gitignore': '.env\n' },
    settings: { mode: 'run-it-yourself', landing: { verifyCommand: 'sh check.sh' } },
  });
  app.write('.env', 'A=1\n');
  await turn(app, 'Use the key');
  const include = app.button('Include it, verify and land', app.chat);
  await doubleClick(app, include, goes(include));
  await expect.poll(() => app.read('check.sh')).toBe('cat .env\n');
  expect(app.read('.worktreeinclude')).toBe('/.env\n');
});
