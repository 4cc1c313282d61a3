import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expectAccessible } from '../helpers/accessible.ts';
import type { App } from '../helpers/app.ts';
import { expect, test } from '../helpers/fixtures.ts';
import { answered, delegate, play, REFUSED, turn, write } from '../helpers/play.ts';
import { gate, type Script } from '../model-server/server.ts';

const cart = (first: string, last: string) => `${first}\n\n\n\n${last}\n`;
const WORK = play({
  'Fill the shop': [delegate('Add a discount'), write('NOTES.md', 'TODO\n')],
  'Add a discount': [write('cart.txt', cart('mine', 'discount'))],
  'A git hook refused': [write('NOTES.md', 'Discounts\n')],
});

function options(draft: Script) {
  const script: Script = (request) => (request.system.startsWith('You write the message') ? draft : WORK)(request);
  return { script, settings: { mode: 'run-it-yourself' }, files: { 'cart.txt': cart('apples', 'total') } };
}

/** Gives the repository an identity, and the user an uncommitted line in the file that the agent will edit. */
function begin(app: App): void {
  app.git('config', 'user.name', 'Ada');
  app.git('config', 'user.email', 'ada@example.com');
  app.write('cart.txt', cart('mine', 'total'));
}

function hook(app: App, script: string): void {
  app.write('.git/hooks/pre-commit', `#!/bin/sh\n${script}\n`);
  chmodSync(join(app.project, '.git/hooks/pre-commit'), 0o755);
}

async function openDialog(app: App) {
  await app.button('Commit changes').click();
  const dialog = app.page.getByRole('dialog', { name: 'Commit' });
  const message = (change: string) => dialog.getByRole('group', { name: change }).getByRole('textbox');
  return { dialog, message };
}

const subjects = (app: App) => app.git('log', '--reverse', '--format=%s').trim().split('\n');

test('each change is committed with its own message, and a hook that refuses one is handed to the agent', async ({
  launch,
}) => {
  const late = gate();
  const app = await launch(
    options(({ first }) => (first.includes('Asked: Add') ? 'feat: discounts' : { text: 'late', hold: late.promise })),
  );
  begin(app);
  hook(app, '! git diff --cached | grep "^+TODO"');
  await turn(app, 'Fill the shop');

  const { dialog, message } = await openDialog(app);
  await expect(message('Add a discount')).toHaveValue('feat: discounts');
  await expect(app.button('Commit', dialog)).toBeDisabled();
  await message('Fill the shop').fill('docs: my own words');
  late.open();
  await app.button('Diff of cart.txt').click();
  await expect(dialog.getByRole('listitem').first()).toContainText(/your lines stay out[^]*discount/);
  await app.button('Commit', dialog).click();

  await expect(dialog.getByRole('alert')).toContainText('1 of 2 commits was made');
  await expect(dialog.getByRole('group', { name: 'Output of the hook' })).toHaveText('+TODO');
  await expect(dialog.getByRole('textbox')).toHaveValue('docs: my own words');
  await expectAccessible(app);
  await app.button('Hand it to the agent', dialog).click();
  await answered(app, 'A git hook refused');

  await openDialog(app);
  await expect(dialog.getByRole('textbox')).toHaveValue('docs: my own words');
  await dialog.getByRole('textbox').press('ControlOrMeta+Enter');
  await expect(app.chat).toContainText(/Committed \w{7} feat: discounts[^]*Committed \w{7} docs: my own words/);
  await expect(dialog).toBeHidden();
  expect(subjects(app)).toEqual(['Start', 'feat: discounts', 'docs: my own words']);
  expect(app.git('show', 'HEAD:cart.txt', 'HEAD:NOTES.md')).toBe(`${cart('apples', 'discount')}Discounts\n`);
  expect(app.git('status', '--porcelain')).toBe(' M cart.txt\n');
});

test('one commit for all works when no draft can be had, and Stop ends a hook that hangs', async ({ launch }) => {
  const app = await launch(options(() => REFUSED));
  begin(app);
  hook(app, 'rm "$0"; exec sleep 600');
  await turn(app, 'Fill the shop');

  const { dialog, message } = await openDialog(app);
  await expect(dialog).toContainText('No message could be drafted');
  await dialog.getByRole('radio', { name: 'One commit for all' }).check();
  await message('All 2 changes').fill('');
  await expect(dialog.getByRole('status')).toHaveText('Every commit needs a message.');
  await message('All 2 changes').fill('Open the shop');
  await dialog.getByRole('checkbox', { name: 'NOTES.md' }).uncheck();
  await app.button('Commit', dialog).click();
  await expect.poll(() => app.read('.git/hooks/pre-commit')).toBeNull();
  await app.button('Stop', dialog).click();
  await expect(dialog).toContainText('The commit was stopped.');
  expect(subjects(app)).toEqual(['Start']);

  await app.button('your lines stay out').click();
  await expect(dialog.getByRole('listitem').last()).toContainText('+2');
  await app.button('Commit', dialog).click();
  await expect(app.chat).toContainText(/Committed \w{7} Open the shop/);
  expect(app.git('status', '--porcelain')).toBe('?? NOTES.md\n');
});
