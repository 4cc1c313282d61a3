import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expectAccessible } from '../helpers/accessible.ts';
import { type App, expect } from '../helpers/app.ts';
import { test } from '../helpers/fixtures.ts';
import { change, delegate, play, turn, write } from '../helpers/play.ts';
import { NO_TERMINAL } from '../helpers/settings.ts';

const SERVER = `require('http')
  .createServer((_, response) => response.end(require('fs').readFileSync('page.txt')))
  .listen(process.env.PORT);
`;

const shell = (app: App) => app.page.getByRole('group', { name: 'Shell' });
const enter = (app: App, command: string) => app.page.keyboard.type(`${command}\n`);

test('pending work is served, edited in the editor, and lands with the edit', async ({ open }) => {
  const app = await open({
    settings: ({ project }) => ({ ...NO_TERMINAL, editor: `printf %s >'${project}/../opened'` }),
    script: play({
      'Add a page': [delegate('Serve it')],
      'Serve it': [write('server.cjs', SERVER), write('page.txt', 'By the agent\n')],
    }),
  });
  await app.electron.evaluate(
    (modules) => void (modules.shell.openExternal = async (url) => void Object.assign(globalThis, { browsed: url })),
  );
  await turn(app, 'Add a page');
  await app.panel('Changes');
  await app.button('Try it', change(app, 'Serve it')).click();
  await expect(shell(app).getByRole('textbox')).toBeFocused();
  await expect(app.button('Sandboxed')).toBeVisible();
  await enter(app, 'node server.cjs');
  await app.button('Open in browser').click();
  const browsed = () => app.electron.evaluate(() => Reflect.get(globalThis, 'browsed'));
  await expect.poll(browsed).toMatch(/^http:\/\/localhost:\d+\/$/);
  const served = async () => (await fetch(await browsed())).text();
  expect(await served()).toBe('By the agent\n');

  await app.button('Open in editor').click();
  const opened = join(app.project, '../opened');
  await expect.poll(() => existsSync(opened) && readFileSync(opened, 'utf8')).toBeTruthy();
  writeFileSync(join(readFileSync(opened, 'utf8'), 'page.txt'), 'By the user\n');
  await expect(change(app, 'Serve it')).toContainText('Includes your edits to page.txt');
  expect([await served(), app.read('page.txt')]).toEqual(['By the user\n', null]);
  await expectAccessible(app);

  await app.button('Hide terminal').click();
  await expect(app.page.getByRole('list', { name: 'Background jobs' })).toContainText('TryoutServe it');
  await app.button('Stop').click();
  await expect(app.button('Stop')).toBeHidden();
  await expect(served()).rejects.toThrow('fetch failed');
  await app.button('Land', change(app, 'Serve it')).click();
  await expect.poll(() => app.read('page.txt')).toBe('By the user\n');

  await app.button('Terminal').click();
  await app.button('Close tryout').click();
  await expect(app.page.getByRole('region', { name: 'Terminals' })).toBeHidden();
});

test("the folder's terminal takes its keys, and outlasts a reload and a switch", async ({ open }) => {
  const app = await open({ script: play({ Hello: [] }) });
  const { keyboard } = app.page;
  await turn(app, 'Hello');
  await keyboard.press('ControlOrMeta+Shift+T');
  await expect(shell(app).getByRole('textbox')).toBeFocused();

  await enter(app, 'echo ready$((1 + 1)); cat -v');
  await expect(shell(app)).toContainText('ready2');
  for (const key of ['Control+k', 'Control+n', 'Control+f', 'Escape']) await keyboard.press(key);
  await keyboard.insertText('dictated');
  await app.command('app.copy', { text: ' pasted' });
  await keyboard.press(process.platform === 'darwin' ? 'Meta+v' : 'Control+Shift+v');
  await expect(shell(app)).toContainText('^K^N^F^[dictated pasted');
  await keyboard.press('Control+c');
  await enter(app, 'echo "status $?"; LESS= less README.md');
  await expect(shell(app)).toContainText('(END)');

  await app.page.reload();
  await expect(shell(app)).toContainText('(END)');
  await app.button('New chat').click();
  await expect(shell(app)).toBeHidden();
  await app.page.getByRole('button', { name: /^Hello/ }).click();
  await shell(app).click();
  await keyboard.press('q');
  await expect(shell(app)).toContainText('status 130');

  await enter(app, 'echo mine > mine.txt');
  await expect.poll(() => app.read('mine.txt')).toBe('mine\n');
  await app.button('Stop shell').click();
  await expect(app.button('Start shell')).toBeVisible();
});
