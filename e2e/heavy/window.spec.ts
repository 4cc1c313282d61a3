import { execFile } from 'node:child_process';
import { mkdirSync, renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { expectAccessible } from '../helpers/accessible.ts';
import type { App } from '../helpers/app.ts';
import { chips, chooseFiles, pasteImage, textFile } from '../helpers/attaching.ts';
import { watchDesktop } from '../helpers/desktop.ts';
import { expect, test } from '../helpers/fixtures.ts';
import { ask, endless, play, turn, write } from '../helpers/play.ts';
import { withModels } from '../helpers/settings.ts';
import { newChat, row, sidebar } from '../helpers/sidebar.ts';

/** Resolves when the writes that were begun before it have ended. */
function draftsSaved({ page }: App): Promise<unknown> {
  return page.evaluate(async () => {
    const done = <Value>(request: IDBRequest<Value>) =>
      new Promise<Value>((resolve) => (request.onsuccess = () => resolve(request.result)));
    for (const part of ['words', 'files']) {
      const database = await done(indexedDB.open(`draft-${part}`));
      await done(database.transaction(part).objectStore(part).count());
    }
  });
}

test('the chat and its draft outlast a restart', async ({ launch }) => {
  const app = await launch({
    settings: { mode: 'hands-off' },
    script: play({ 'Take a note': [write('notes.md', 'Remember the milk.\n')] }),
  });
  await turn(app, 'Take a note');
  await app.composer.fill('Half a thought');
  await app.restart();
  await expect(app.chat).toContainText('This turn changed 1 file');
  await expect(app.composer).toHaveValue('Half a thought');
});

test('a draft and its attachments outlast a crash, and are then sent', async ({ launch }) => {
  const app = await launch({ settings: withModels({ scripted: { images: true } }) });
  await chooseFiles(app, [textFile('page.html', '<h1>Dropped words</h1>')]);
  await expect(chips(app)).toHaveCount(1);
  await pasteImage(app, 'photo.png', 2400, 700);
  await expect(chips(app)).toHaveCount(2);
  await app.composer.fill('Take your time');
  await draftsSaved(app);
  await app.kill();

  await app.start();
  await expect(app.composer).toHaveValue('Take your time');
  await expect(chips(app)).toHaveText([/page\.html/, /photo\.png/]);
  await app.composer.press('Enter');

  const request = await app.server.waitFor(({ last }) => last.text.includes('Take your time'));
  expect(request.last.text).toContain('Dropped words');
  expect(JSON.stringify(request.body)).toMatch(/data:image\/(png|jpeg);base64,/);
  await expect(app.button('Stop')).toBeHidden();
});

test('closing the window stops the work, and asks nothing', async ({ launch }) => {
  const app = await launch({
    script: play({ 'Write the ledger': [write('ledger.md', 'Balanced.\n')], 'Never end': [endless('On and on')] }),
  });
  const { server } = app;
  const desktop = await watchDesktop(app);
  await app.send('Write the ledger');
  await expect(row(app, 'Write the ledger')).toContainText('Waiting');
  await newChat(app);
  await app.send('Never end');
  await expect(app.chat).toContainText('On and on');
  expect(await desktop.closeWindow()).toBe(0);
  await expect.poll(() => server.open).toBe(0);
  await app.start();
  await expect(app.chat).toContainText('On and on');
  await expect(sidebar(app)).not.toContainText(/Working|Waiting/);
  expect(app.read('ledger.md')).toBeNull();
});

test('a second launch hands its folder to the first', async ({ launch }) => {
  const app = await launch();
  const { page } = app;
  const desktop = await watchDesktop(app);
  const other = join(dirname(app.project), 'garden');
  const [program, ...args] = await desktop.commandLine(other);
  const env = { ...process.env, ELECTRON_RUN_AS_NODE: undefined, MUSTER_HOME: app.home };
  await promisify(execFile)(program, args, { env });
  await expect(page.getByRole('alert')).toContainText(`The folder ${other} does not exist`);
  mkdirSync(other);
  await promisify(execFile)(program, args, { env });
  await expect(page.getByRole('heading', { level: 1 })).toHaveText('garden');
  expect(app.electron.windows()).toHaveLength(1);
});

test("the window's size outlasts a restart, and is kept out of the settings", async ({ launch }) => {
  const app = await launch();
  const bounds = await (await watchDesktop(app)).resize(930, 620);
  await app.restart();
  expect(Object.keys(app.savedSettings())).toEqual(['providers', 'model']);
  expect(await (await watchDesktop(app)).bounds()).toEqual({ ...bounds, width: 930, height: 620 });
  await app.page.keyboard.press('ControlOrMeta+k');
  await expect(app.page.getByRole('dialog')).toBeInViewport({ ratio: 1 });
  await expectAccessible(app);
});

test('a launch on a folder that has gone says so', async ({ launch }) => {
  const app = await launch();
  await ask(app, 'Hi', 'Hello.');
  await app.quit();
  renameSync(app.project, `${app.project}-moved`);
  await app.start();
  const missing = `The folder ${app.project} does not exist`;
  await expect(app.page.getByRole('alert').filter({ hasText: missing })).toBeVisible();
  await expect(app.page.getByRole('complementary', { name: 'Banner' })).toBeHidden();
});

test('a message that cannot be sent stays in the composer, and goes once the folder is located', async ({ launch }) => {
  const app = await launch();
  const moved = `${app.project}-moved`;
  await app.send('First');
  await expect(app.chat).toContainText('Hello.');
  await expect(app.button('Stop')).toBeHidden();

  renameSync(app.project, moved);
  await app.send('Second');
  await expect(app.page.getByRole('alert').first()).toContainText(app.project);
  await expect(app.composer).toHaveValue('Second');

  await app.stubFolderDialog(moved);
  await app.button('Locate folder').first().click();
  await expect(app.page.getByRole('heading', { level: 1 })).toHaveText('shop-moved');
  await expect(app.page.getByRole('alert')).toHaveCount(0);
  await app.composer.press('Enter');
  await app.server.waitFor(({ last }) => last.text.includes('Second'));
});
