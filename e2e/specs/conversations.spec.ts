import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { type App, expect, test } from '../app.ts';
import { expectAccessible } from '../helpers/accessible.ts';
import { watchDesktop } from '../helpers/desktop.ts';
import { type Answer, gate, type ModelRequest } from '../model-server/server.ts';

const GOAL = 'Look into the ledger';
const sidebar = (app: App) => app.page.getByRole('navigation', { name: 'Conversations' });
const row = (app: App, title: string) => sidebar(app).getByRole('button', { name: new RegExp(`^${title}`) });
const dialog = (app: App) => app.page.getByRole('dialog');

async function chat(app: App, text: string, answer: string): Promise<void> {
  await app.send(text);
  await expect(app.chat).toContainText(answer);
  await expect(app.button('Stop')).toBeHidden();
}

async function newChat(app: App): Promise<void> {
  await app.page.keyboard.press('ControlOrMeta+n');
  await expect(row(app, 'Untitled')).toHaveAttribute('aria-current', 'page');
}

async function fromRowMenu(app: App, title: string, item: string): Promise<void> {
  await row(app, title).click({ button: 'right' });
  await app.page.getByRole('menuitem', { name: item }).click();
}

async function fromPalette(app: App, query: string, label: string): Promise<void> {
  await app.page.keyboard.press('ControlOrMeta+k');
  await dialog(app).getByRole('combobox', { name: 'Search commands' }).fill(query);
  await expect(app.page.getByRole('option', { selected: true })).toContainText(label);
  await app.page.keyboard.press('Enter');
}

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

test('conversations are searched, exported, renamed, pinned and deleted', async ({ launch }) => {
  const app = await launch({ script, settings: { delegation: { toolsets: ['read', 'write'] } } });
  const { page } = app;
  const desktop = await watchDesktop(app);
  const search = page.getByRole('searchbox', { name: 'Search conversations' });
  const results = page.getByRole('group', { name: 'Search results' });

  await chat(app, 'Delegate the books', 'That is done.');
  await newChat(app);
  for (const text of ['Plan the trip', 'Pack a zeppelin', 'Third', 'Fourth', 'Fifth'])
    await chat(app, text, `Heard: ${text}`);
  await newChat(app);

  await test.step('search opens the match, and a subagent’s in the log', async () => {
    await page.keyboard.press('ControlOrMeta+f');
    await expect(search).toBeFocused();
    await search.fill('"NEAR( * zzz');
    await expect(results).toHaveText('No conversation has all of those words.');
    await search.fill('ZEPPEL heard');
    await expect(results.getByRole('button')).toContainText(['Heard: Pack a zeppelin']);
    await expect(results.locator('mark')).toHaveText(['Heard', 'zeppel']);
    await page.keyboard.press('ArrowDown');
    await page.keyboard.press('Enter');
    await expect(app.chat.locator('[aria-current=true]').getByText('Heard: Pack a zeppelin')).toBeInViewport();
    await expect(app.chat.getByText('Heard: Fifth')).not.toBeInViewport();
    await expectAccessible(app);

    await search.fill('marzipan');
    await results.getByRole('button', { name: '<b>marzipan</b> entry' }).click();
    const match = page.getByRole('tabpanel', { name: 'Log' }).locator('[aria-current=true]');
    await expect(match.locator('details[open]')).toContainText('The ledger hides a <b>marzipan</b> entry.');
    await expect(match).toBeInViewport();
    await expectAccessible(app);
    await app.button('Close the panel').click();
    await search.clear();
  });

  await test.step('an export holds the subagent’s transcript', async () => {
    const exported = async (name: string, item: string): Promise<string> => {
      const path = join(app.home, name);
      await desktop.saveTo(path);
      await fromRowMenu(app, 'Delegate the books', item);
      await expect.poll(() => existsSync(path) && readFileSync(path, 'utf8')).toMatch(/marzipan[^]*\n$/);
      return readFileSync(path, 'utf8');
    };
    expect(await exported('out.md', 'Markdown')).toMatch(/^# Delegate the books\n[^]*## Subagent[^]*Calls write_file/);
    expect(JSON.parse(await exported('out.json', 'JSON')).runs).toMatchObject([{ goal: GOAL, state: 'completed' }]);
    await desktop.saveTo(join(app.home, 'no-folder', 'out.md'));
    await fromRowMenu(app, 'Plan the trip', 'Markdown');
    await expect(page.getByRole('alert')).toContainText('The export could not be saved');
    await app.button('Dismiss', page.getByRole('alert')).click();
  });

  await test.step('rename and pin by keyboard', async () => {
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

  await test.step('deleting warns of unlanded work and of scratch files', async () => {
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

    await page.evaluate(`muster.call('conversation.create', { project: null })
      .then(({ value }) => muster.call('conversation.send', { conversationId: value.id, text: 'Doodle', strategy: 'chat' }))`);
    const scratch = join(app.home, 'scratch');
    writeFileSync(join(scratch, readdirSync(scratch)[0], 'sketch.txt'), 'Mine.');
    await fromRowMenu(app, 'Doodle', 'Delete');
    await expect(dialog(app)).toContainText('holds sketch.txt');
    await app.button('Delete').click();
    await expect.poll(() => readdirSync(scratch)).toEqual([]);
    await search.fill('marzipan');
    await expect(results).toHaveText('No conversation has all of those words.');
  });
});

test('conversations work at once, and one in the background says when it needs the user', async ({ launch }) => {
  const [slow, later] = [gate(), gate()];
  const app = await launch({
    async script(request) {
      if (request.last.text === 'Tell a story') return { text: 'Once upon a time', hold: slow.promise };
      if (request.last.text === 'Never end') return { text: 'On and on', hold: request.closed };
      if (request.first !== 'Hello') await later.promise;
      return script(request);
    },
    settings: { delegation: { toolsets: ['read', 'write'] } },
  });
  const { page, server } = app;
  const desktop = await watchDesktop(app);

  for (const text of ['Tell a story', 'Write the ledger', 'Delegate the books', 'Fail at once']) {
    await app.send(text);
    await expect(row(app, text)).toContainText('Working');
    await newChat(app);
  }
  await expect.poll(() => server.open).toBe(4);
  await chat(app, 'Hello', 'Heard: Hello');

  await test.step('a reload in mid-stream comes back to the same conversation', async () => {
    await row(app, 'Tell a story').click();
    await expect(app.chat).toContainText('Once upon a time');
    await page.reload();
    await expect(row(app, 'Tell a story')).toHaveAttribute('aria-current', 'page');
    await expect(app.chat.getByText('Once upon a time')).toHaveCount(1);
    await expect(app.button('Stop')).toBeVisible();
  });

  await test.step('each says what it needs, but not the one that the user is looking at', async () => {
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

    await desktop.setFocused(false);
    slow.open();
    await expect.poll(desktop.notifications).toContain('Tell a story | Finished: Once upon a time');
    await expect(app.chat.getByText('Once upon a time')).toHaveCount(1);
    await desktop.clickNotification('Write the ledger');
    await expect(page.getByRole('region', { name: 'Approval' })).toContainText('ledger.md');
  });

  await test.step('closing the window stops the work, and asks nothing', async () => {
    await row(app, 'Hello').click();
    await app.send('Never end');
    await expect(app.chat).toContainText('On and on');
    expect(await desktop.closeWindow()).toBe(0);
    await expect.poll(() => server.open).toBe(0);
    await app.start();
    await expect(app.chat).toContainText('On and on');
    await expect(sidebar(app)).not.toContainText(/Working|Waiting/);
    expect(app.read('ledger.md')).toBeNull();
  });
});

test('the window has menus and a palette, takes a second launch, and remembers its size', async ({ launch }) => {
  const app = await launch({ script });
  const { page } = app;
  const desktop = await watchDesktop(app);
  await chat(app, 'Plan the trip', 'Heard: Plan the trip');

  await test.step('a shortcut and its menu item each act once', async () => {
    const panel = app.button('Side panel');
    await desktop.pressShortcut('J');
    await expect(panel).toHaveAttribute('aria-pressed', 'true');
    await desktop.chooseFromMenu('newChat');
    await expect(app.chat).toBeHidden();
    await expect(panel).toHaveAttribute('aria-pressed', 'true');
    await desktop.chooseFromMenu('panel');
    await expect(panel).toHaveAttribute('aria-pressed', 'false');
  });

  await test.step('the palette', async () => {
    await page.keyboard.press('ControlOrMeta+k');
    await expect(page.getByRole('option', { name: 'New chat' })).toBeVisible();
    await expect(page.getByRole('option', { name: 'Rename' })).toBeHidden();
    await expectAccessible(app);
    await page.keyboard.press('Escape');
    await expect(app.composer).toBeFocused();
    await fromPalette(app, 'mode read', 'Read Only');
    await expect(app.button('Mode: Read Only')).toBeVisible();
    // The blank chat is used again, without the mode that it was left in.
    await fromPalette(app, 'new chat', 'New chat');
    await expect(app.button('Mode: Work Along')).toBeVisible();
    await fromPalette(app, 'trip', 'Plan the trip');
    await expect(app.chat).toContainText('Heard: Plan the trip');
    await fromPalette(app, 'dark', 'Dark');
    await expect.poll(() => page.evaluate(`matchMedia('(prefers-color-scheme: dark)').matches`)).toBe(true);
    await fromPalette(app, 'delegation', 'Advanced');
    await expect(page.getByRole('region', { name: 'Delegation' })).toBeVisible();
    await fromPalette(app, 'agents', 'Agents');
    await expect(page.getByText('test-writer').first()).toBeVisible();
    await page.keyboard.press('ControlOrMeta+l');
    await expect(app.composer).toBeFocused();
  });

  await test.step('text and links have context menus', async () => {
    await app.composer.click({ button: 'right' });
    await expect.poll(desktop.lastPopup).toEqual(['Undo', 'Redo', 'Cut', 'Copy', 'Paste', 'Select All']);
    app.server.script = () => 'See [the map](https://example.com/map).';
    await chat(app, 'Where to?', 'the map');
    await page.getByRole('link', { name: 'the map' }).click({ button: 'right' });
    await expect.poll(desktop.lastPopup).toEqual(expect.arrayContaining(['Open link', 'Copy link address']));
  });

  await test.step('a second launch hands its folder to the first', async () => {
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

  await test.step('the size outlasts a restart, and a missing folder is an error', async () => {
    const bounds = await desktop.resize(930, 620);
    await app.quit();
    expect(Object.keys(app.savedSettings())).toEqual(['providers', 'model', 'theme']);
    renameSync(app.project, `${app.project}-moved`);
    await app.start();
    expect(await (await watchDesktop(app)).bounds()).toEqual({ ...bounds, width: 930, height: 620 });
    await expect(app.page.getByRole('alert')).toContainText(`The folder ${app.project} does not exist`);
    await expect(app.page.getByRole('complementary', { name: 'Banner' })).toBeHidden();
    await app.page.keyboard.press('ControlOrMeta+k');
    await expect(dialog(app)).toBeInViewport({ ratio: 1 });
    await expectAccessible(app);
  });
});
