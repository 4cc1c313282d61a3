import { expect, test } from '../helpers/fixtures.ts';
import { play, turn } from '../helpers/play.ts';
import { newChat, row } from '../helpers/sidebar.ts';

test('a draft has a row and keeps its mode, and a restart opens the chat that was open', async ({ launch }) => {
  const app = await launch({ script: play({ 'The first': [] }) });
  const mode = (name: string) => app.page.getByRole('button', { name: new RegExp(name) });
  await turn(app, 'The first');
  await newChat(app);
  await mode('Work Along').click();
  await app.page.getByRole('menuitemradio', { name: 'Read Only' }).click();
  await expect(mode('Read Only')).toBeVisible();
  await app.composer.fill('An idea for later');

  await app.page.keyboard.press('ControlOrMeta+n');
  await expect(row(app, 'An idea for later')).toContainText('Draft');
  await expect(app.composer).toHaveValue('');
  await row(app, 'The first').click();
  await expect(app.chat).toContainText('Done: The first');

  await app.restart();
  await expect(row(app, 'The first')).toHaveAttribute('aria-current', 'page');
  await row(app, 'An idea for later').click();
  await expect(app.composer).toHaveValue('An idea for later');
  await expect(mode('Read Only')).toBeVisible();
});
