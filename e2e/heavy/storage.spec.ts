import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Locator } from '@playwright/test';
import { listLiveFolder } from '../../src-main/common/testing/live-folder.ts';
import type { App } from '../helpers/app.ts';
import { muster } from '../helpers/command-line.ts';
import { doubleClick, goes, shows } from '../helpers/double-press.ts';
import { expect, test } from '../helpers/fixtures.ts';
import { ask, change, delegate, play, turn, write } from '../helpers/play.ts';
import { NO_TERMINAL } from '../helpers/settings.ts';

test('a folder is copied only once a message is begun', async ({ launch }) => {
  const app = await launch({
    settings: { delegation: { maxConcurrent: 1 } },
    files: { '.gitignore': '.env\n', '.env': 'KEY=1' },
  });
  const found = (pattern: RegExp) => listLiveFolder(join(app.home, 'stores')).filter((path) => pattern.test(path));
  await expect(app.button('Add to .worktreeinclude')).toBeVisible();
  await app.quit();
  expect(found(/[0-9a-f]{38}|slots/)).toEqual([]);

  await app.start();
  await app.composer.fill('Hello');
  await expect.poll(() => found(/slots.+index$/)).toHaveLength(1);
});

test('a damaged database is named and left alone', async ({ launch }) => {
  const app = await launch();
  await ask(app, 'Hi', 'Hello.');
  await app.quit();
  const path = join(app.home, 'muster.db');
  const damaged = readFileSync(path).fill(0, 2 * 4096, 4 * 4096);
  writeFileSync(path, damaged);
  expect(await muster(app, 'run', 'Hello')).toMatchObject({
    code: 2,
    err: expect.stringContaining(`${path} cannot be opened`),
  });
  expect(readFileSync(path).equals(damaged)).toBe(true);
});

test.describe('work that has not landed', () => {
  const project = {
    settings: NO_TERMINAL,
    // The file is large enough that the spare worktrees outweigh all else that is stored.
    files: { 'bulk.txt': 'bulk\n'.repeat(20_000) },
    script: play({
      'Add two': [delegate('Write a flag', 'Write a spare')],
      'Write a flag': [write('b.flag', 'B\n')],
      'Write a spare': [write('spare.txt', 'Spare\n')],
    }),
  };

  /** Has two subagents work, and lands the first. */
  async function landOneOfTwo(app: App): Promise<Locator> {
    const flag = change(app, 'Write a flag');
    await turn(app, 'Add two');
    await app.panel('Changes');
    await app.button('Land', flag).click();
    await expect(flag).toContainText('Landed');
    return flag;
  }

  test('is kept when space is freed', async ({ open }) => {
    const app = await open(project);
    const { page } = app;
    await landOneOfTwo(app);
    const storage = (await app.settings('Advanced')).getByRole('region', { name: 'Storage' });
    await expect(storage).toContainText('From 1 subagent');
    const used = storage.getByText(/ used$/);
    const full = await used.innerText();
    await app.button('Free space').click();
    await expect(used).not.toHaveText(full);
    await page.keyboard.press('Escape');
    await app.button('Land', change(app, 'Write a spare')).click();
    await expect.poll(() => app.read('spare.txt')).toBe('Spare\n');
  });

  test('is dropped only after a question, and what has landed can still be undone', async ({ open }) => {
    const app = await open(project);
    const { page } = app;
    const flag = await landOneOfTwo(app);
    await app.settings('Advanced');
    await doubleClick(app, app.button('Drop it…'), shows(app.button('Drop the work')));
    await expect(app.button('Cancel')).toBeFocused();
    await doubleClick(app, app.button('Drop the work'), goes(app.button('Drop the work')));
    await expect(app.button('Drop the work')).toBeHidden();
    await expect(app.button('Drop it…')).toBeHidden();
    await page.keyboard.press('Escape');
    await expect(change(app, 'Write a spare')).toContainText('Discarded');
    await app.button('Undo', flag).click();
    await expect.poll(() => app.read('b.flag')).toBeNull();
  });
});
