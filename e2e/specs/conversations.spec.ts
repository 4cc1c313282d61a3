import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expectAccessible } from '../helpers/accessible.ts';
import type { App } from '../helpers/app.ts';
import { watchDesktop } from '../helpers/desktop.ts';
import { expect, test } from '../helpers/fixtures.ts';
import { ask } from '../helpers/play.ts';
import { NO_TERMINAL } from '../helpers/settings.ts';
import { fromRowMenu, newChat, row, sidebar } from '../helpers/sidebar.ts';
import { type Answer, gate, type ModelRequest } from '../model-server/server.ts';

const GOAL = 'Look into the ledger';
const dialog = (app: App) => app.page.getByRole('dialog');
const searchBox = (app: App) => app.page.getByRole('searchbox', { name: 'Search conversations' });
const searchResults = (app: App) => app.page.getByRole('group', { name: 'Search results' });

/** "Delegate" has a subagent write a file, and "Write" has the main agent write one. */
function script({ first, last, step }: ModelRequest): Answer {
  const write = { calls: [{ name: 'write_file', args: { path: 'ledger.md', content: 'Balanced.\n' } }] };
  if (first.startsWith(GOAL)) return step === 0 ? write : 'The ledger hides a <b>marzipan</b> entry.';
  if (last.role === 'tool') return 'That is done.';
  if (last.text.startsWith('Delegate'))
    return { calls: [{ name: 'subagent', args: { tasks: [{ goal: GOAL, tools: ['write'] }] } }] };
  if (last.text.startsWith('Fail')) return { status: 401 };
  return last.text.startsWith('Write') ? write : `Heard: ${last.text}${'\n\nAnd a line more.'.repeat(12)}`;
}

const project = { script, settings: NO_TERMINAL };

test.describe('search', () => {
  test('takes any characters as words, and says when nothing has them', async ({ open }) => {
    const app = await open(project);
    await ask(app, 'Plan the trip', 'Heard: Plan the trip');
    await app.page.keyboard.press('ControlOrMeta+f');
    await expect(searchBox(app)).toBeFocused();
    await searchBox(app).fill('"NEAR( * zzz');
    await expect(searchResults(app)).toHaveText('No conversation has all of those words.');
  });

  test('marks the words that it found, and opens the conversation at the match', async ({ open }) => {
    const app = await open(project);
    const { page } = app;
    const [search, results] = [searchBox(app), searchResults(app)];
    for (const text of ['Plan the trip', 'Pack a zeppelin', 'Third', 'Fourth', 'Fifth']) {
      await ask(app, text, `Heard: ${text}`);
    }
    await newChat(app);
    await search.fill('ZEPPEL heard');
    await expect(results.getByRole('button')).toContainText(['Heard: Pack a zeppelin']);
    await expect(results.locator('mark')).toHaveText(['Heard', 'zeppel']);
    await page.keyboard.press('ArrowDown');
    await page.keyboard.press('Enter');
    await expect(app.chat.locator('[aria-current=true]').getByText('Heard: Pack a zeppelin')).toBeInViewport();
    await expect(app.chat.getByText('Heard: Fifth')).not.toBeInViewport();
    await expectAccessible(app);
  });

  test("opens a match in a subagent's words in the log", async ({ open }) => {
    const app = await open(project);
    const { page } = app;
    const [search, results] = [searchBox(app), searchResults(app)];
    await ask(app, 'Delegate the books', 'That is done.');
    await newChat(app);
    await search.fill('marzipan');
    await results.getByRole('button', { name: '<b>marzipan</b> entry' }).click();
    const match = page.getByRole('tabpanel', { name: 'Log' }).locator('[aria-current=true]');
    await expect(match.locator('details[open]')).toContainText('The ledger hides a <b>marzipan</b> entry.');
    await expect(match).toBeInViewport();
    await expectAccessible(app);
    await app.button('Close the panel').click();
  });
});

test.describe('export', () => {
  test("holds a subagent's transcript, as Markdown and as JSON", async ({ open }) => {
    const app = await open(project);
    const desktop = await watchDesktop(app);
    await ask(app, 'Delegate the books', 'That is done.');
    const exported = async (name: string, item: string): Promise<string> => {
      const path = join(app.project, '..', name);
      await desktop.saveTo(path);
      await fromRowMenu(app, 'Delegate the books', item);
      await expect.poll(() => existsSync(path) && readFileSync(path, 'utf8')).toMatch(/marzipan[^]*\n$/);
      return readFileSync(path, 'utf8');
    };
    expect(await exported('out.md', 'Markdown')).toMatch(/^# Delegate the books\n[^]*## Subagent[^]*Calls write_file/);
    expect(JSON.parse(await exported('out.json', 'JSON')).runs).toMatchObject([{ goal: GOAL, state: 'completed' }]);
  });

  test('says so when the file cannot be saved', async ({ open }) => {
    const app = await open(project);
    const { page } = app;
    const desktop = await watchDesktop(app);
    await ask(app, 'Plan the trip', 'Heard: Plan the trip');
    await desktop.saveTo(join(app.home, 'no-folder', 'out.md'));
    await fromRowMenu(app, 'Plan the trip', 'Markdown');
    await expect(page.getByRole('alert')).toContainText('The export could not be saved');
    await app.button('Dismiss', page.getByRole('alert')).click();
  });
});

test('a conversation is renamed by keyboard, and pinned', async ({ open }) => {
  const app = await open(project);
  const { page } = app;
  await ask(app, 'Plan the trip', 'Heard: Plan the trip');
  await row(app, 'Plan the trip').focus();
  await page.keyboard.press('Tab');
  await page.keyboard.press('Enter');
  await expect(page.getByRole('menuitem', { name: 'Rename' })).toBeFocused();
  await expectAccessible(app);
  await page.keyboard.press('Enter');
  await expect(dialog(app).getByLabel('Title')).toBeFocused();
  await page.keyboard.type('Holiday');
  await expectAccessible(app);
  await page.keyboard.press('Enter');
  await expect(row(app, 'Holiday')).toBeFocused();
  await fromRowMenu(app, 'Holiday', 'Pin');
  await expect(sidebar(app).getByRole('group').first()).toHaveText('PinnedHoliday');
});

test.describe('deleting', () => {
  test('warns of work that has not landed, takes the draft and the text with it, and spares the project', async ({
    open,
  }) => {
    const app = await open(project);
    const { page } = app;
    await ask(app, 'Delegate the books', 'That is done.');
    await row(app, 'Delegate the books').press('Delete');
    await expect(dialog(app)).toContainText('The work of 1 subagent has not landed');
    await expectAccessible(app);
    await app.button('Cancel').click();
    const drafts = () =>
      page.evaluate(() => Object.keys(localStorage).filter((key) => key.startsWith('draft:')).length);
    const kept = await drafts();
    await fromRowMenu(app, 'Delegate the books', 'Delete');
    await app.button('Delete').click();
    await expect(row(app, 'Delegate the books')).toBeHidden();
    await expect.poll(drafts).toBe(kept - 1);
    await expect(app.composer).toBeVisible();
    expect(app.read('README.md')).toBe('# Shop\n');
    await searchBox(app).fill('marzipan');
    await expect(searchResults(app)).toHaveText('No conversation has all of those words.');
  });

  test('names the files in a scratch folder, and removes it', async ({ open }) => {
    const app = await open(project);
    const { page } = app;
    await page.evaluate(`muster.call('conversation.create', { project: null })
      .then(({ value }) => muster.call('conversation.send', { conversationId: value.id, text: 'Doodle', strategy: 'chat' }))`);
    const scratch = join(app.home, 'scratch');
    writeFileSync(join(scratch, readdirSync(scratch)[0], 'sketch.txt'), 'Mine.');
    await fromRowMenu(app, 'Doodle', 'Delete');
    await expect(dialog(app)).toContainText('holds sketch.txt');
    await app.button('Delete').click();
    await expect.poll(() => readdirSync(scratch)).toEqual([]);
  });
});

test('a reload in mid-stream comes back to the same conversation, with its text shown once', async ({ open }) => {
  const finish = gate();
  const app = await open({ script: () => ({ text: 'Once upon a time', hold: finish.promise }) });
  const { page } = app;
  await app.send('Tell a story');
  await expect(row(app, 'Tell a story')).toContainText('Working');
  await newChat(app);
  await row(app, 'Tell a story').click();
  await expect(app.chat).toContainText('Once upon a time');
  await page.reload();
  await expect(row(app, 'Tell a story')).toHaveAttribute('aria-current', 'page');
  await expect(app.chat.getByText('Once upon a time')).toHaveCount(1);
  await expect(app.button('Stop')).toBeVisible();
  finish.open();
  await expect(app.button('Stop')).toBeHidden();
  await expect(app.chat.getByText('Once upon a time')).toHaveCount(1);
});

test('a message that is being edited stays with its own conversation', async ({ open }) => {
  const app = await open(project);
  const editor = app.page.getByRole('textbox', { name: 'Text to resend' });
  await ask(app, 'Apples', 'Heard: Apples');
  await app.button('Edit and resend').click();
  await editor.fill('Apricots');

  await newChat(app);
  await ask(app, 'Pears', 'Heard: Pears');
  await expect(editor).toBeHidden();

  await row(app, 'Apples').click();
  await expect(editor).toHaveValue('Apricots');
});

test.describe('notifications', () => {
  test('conversations work at once, and each one in the background says when it needs the user', async ({ open }) => {
    const later = gate();
    const app = await open({
      settings: NO_TERMINAL,
      async script(request) {
        if (request.first !== 'Hello') await later.promise;
        return script(request);
      },
    });
    const desktop = await watchDesktop(app);
    for (const text of ['Write the ledger', 'Delegate the books', 'Fail at once']) {
      await app.send(text);
      await expect(row(app, text)).toContainText('Working');
      await newChat(app);
    }
    await expect.poll(() => app.server.open).toBe(3);
    await ask(app, 'Hello', 'Heard: Hello');

    later.open();
    await expect(row(app, 'Write the ledger')).toContainText('Waiting');
    await expect(row(app, 'Delegate the books')).toContainText('Review');
    await expect
      .poll(async () => (await desktop.notifications()).toSorted())
      .toEqual([
        'Delegate the books | Ready for review: the work of 1 subagent',
        expect.stringMatching(/^Fail at once \| Failed: .*key/),
        'Write the ledger | Needs your approval: ledger.md',
      ]);
    await expectAccessible(app);
    await desktop.clickNotification('Write the ledger');
    await expect(app.page.getByRole('region', { name: 'Approval' })).toContainText('ledger.md');
  });

  test('the conversation on screen gives one once the window has lost the focus', async ({ open }) => {
    const app = await open({ script: () => 'Once upon a time' });
    const desktop = await watchDesktop(app);
    await desktop.setFocused(false);
    await app.send('Tell a story');
    await expect.poll(desktop.notifications).toContain('Tell a story | Finished: Once upon a time');
  });
});

test.describe('menus', () => {
  test('a shortcut and its menu item each act once', async ({ open }) => {
    const app = await open(project);
    const desktop = await watchDesktop(app);
    await ask(app, 'Plan the trip', 'Heard: Plan the trip');
    const panel = app.button('Side panel');
    await desktop.pressShortcut('J');
    await expect(panel).toHaveAttribute('aria-pressed', 'true');
    await desktop.chooseFromMenu('newChat');
    await expect(app.chat).toBeHidden();
    await expect(panel).toHaveAttribute('aria-pressed', 'true');
    await desktop.chooseFromMenu('panel');
    await expect(panel).toHaveAttribute('aria-pressed', 'false');
  });

  test('the Help menu and the command palette show the log file in its folder', async ({ open }) => {
    const app = await open();
    const path = join(app.home, 'logs', 'muster.log');
    const desktop = await watchDesktop(app);
    const revealed = await app.electron.evaluateHandle(({ shell }) => {
      const paths: string[] = [];
      shell.showItemInFolder = (shown) => void paths.push(shown);
      return paths;
    });

    await desktop.chooseFromMenu('showLogs');
    await expect.poll(() => revealed.jsonValue()).toEqual([path]);
    expect(existsSync(path)).toBe(true);

    await app.page.keyboard.press('ControlOrMeta+k');
    await app.page.getByRole('option', { name: 'Show the diagnostic log file' }).click();
    await expect.poll(() => revealed.jsonValue()).toEqual([path, path]);
  });

  test('text and links have context menus', async ({ open }) => {
    const app = await open({ script: () => 'See [the map](https://example.com/map).' });
    const { page } = app;
    const desktop = await watchDesktop(app);
    await app.composer.click({ button: 'right' });
    await expect.poll(desktop.lastPopup).toEqual(['Undo', 'Redo', 'Cut', 'Copy', 'Paste', 'Select All']);
    await ask(app, 'Where to?', 'the map');
    await page.getByRole('link', { name: 'the map' }).click({ button: 'right' });
    await expect.poll(desktop.lastPopup).toEqual(expect.arrayContaining(['Open link', 'Copy link address']));
  });
});

test.describe('the palette', () => {
  async function fromPalette(app: App, query: string, label: string): Promise<void> {
    await app.page.keyboard.press('ControlOrMeta+k');
    await dialog(app).getByRole('combobox', { name: 'Search commands' }).fill(query);
    await expect(app.page.getByRole('option', { selected: true })).toContainText(label);
    await app.page.keyboard.press('Enter');
  }

  test('offers only what applies, and gives the focus back', async ({ open }) => {
    const app = await open();
    const { page } = app;
    await page.keyboard.press('ControlOrMeta+k');
    await expect(page.getByRole('option', { name: 'New chat' })).toBeVisible();
    await expect(page.getByRole('option', { name: 'Rename' })).toBeHidden();
    await expectAccessible(app);
    await page.keyboard.press('Escape');
    await expect(app.composer).toBeFocused();
  });

  test('sets the mode of a blank chat, which New chat puts back', async ({ open }) => {
    const app = await open();
    await fromPalette(app, 'mode read', 'Read Only');
    await expect(app.button('Mode: Read Only')).toBeVisible();
    // The blank chat is used again, without the mode that it was left in.
    await fromPalette(app, 'new chat', 'New chat');
    await expect(app.button('Mode: Work Along')).toBeVisible();
  });

  test('opens a conversation by a word of its title', async ({ open }) => {
    const app = await open(project);
    await ask(app, 'Plan the trip', 'Heard: Plan the trip');
    await newChat(app);
    await fromPalette(app, 'trip', 'Plan the trip');
    await expect(app.chat).toContainText('Heard: Plan the trip');
  });

  test('changes the theme', async ({ open }) => {
    const app = await open();
    const { page } = app;
    await fromPalette(app, 'dark', 'Dark');
    await expect.poll(() => page.evaluate(`matchMedia('(prefers-color-scheme: dark)').matches`)).toBe(true);
    expect(Object.keys(app.savedSettings())).toEqual(['providers', 'model', 'theme']);
  });

  test('opens Settings and Agents, and a shortcut leads back to the composer', async ({ open }) => {
    const app = await open();
    const { page } = app;
    await fromPalette(app, 'delegation', 'Advanced');
    await expect(page.getByRole('region', { name: 'Delegation' })).toBeVisible();
    await fromPalette(app, 'agents', 'Agents');
    await expect(page.getByText('test-writer').first()).toBeVisible();
    await page.keyboard.press('ControlOrMeta+l');
    await expect(app.composer).toBeFocused();
  });
});
