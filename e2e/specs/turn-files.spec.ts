import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { png } from '../../src-main/tools/testing/documents.ts';
import { expectAccessible } from '../helpers/accessible.ts';
import type { App } from '../helpers/app.ts';
import { expect, test } from '../helpers/fixtures.ts';
import { pdfText } from '../helpers/pdf-text.ts';
import { ask, call, delegate, play, turn, write } from '../helpers/play.ts';
import { withModels } from '../helpers/settings.ts';

const CART = Array.from({ length: 300 }, (_, index) => `export const item${index + 1} = 1;\n`).join('');
const REPORT = `# Findings\n\nAll **well**, see [the page](page.html).\n\n![chart](chart.svg)\n\n| Part | State |\n|---|---|\n| cart | fine |\n\n<script>document.write('ran' + 42)</script>\n`;
const CHART = '<svg xmlns="http://www.w3.org/2000/svg" width="120" height="40"><text y="20">Sales chart</text></svg>';
const PAGE = '<h1>Page</h1><script>document.title = "ran"</script>';

/** The main agent writes three files and a subagent a fourth, and both answers point at lines of the project. */
const script = play({
  'Report on the cart': [
    {
      calls: [
        write('out/report.md', REPORT),
        write('out/page.html', PAGE),
        write('run.sh', 'echo hi\n'),
        delegate({ goal: 'Draw a chart', tools: ['write'] }),
      ].flatMap(({ calls }) => calls),
    },
    'The fault is at src/cart.ts:200. See also `cart.ts:3`, ../private.txt:1 and example.com:8080.',
  ],
  'Draw a chart': [write('out/chart.svg', CHART), 'Drawn, as src/cart.ts:7 asks.'],
});
const project = { script, settings: { mode: 'hands-off' }, files: { 'src/cart.ts': CART } };

/** Has that turn take place in a small window. The system's save dialog, file manager and programs are stood in for. */
async function afterReport(app: App) {
  const saved = join(app.project, '..', 'saved');
  const handed = await app.electron.evaluateHandle(({ dialog, shell }, filePath) => {
    const calls: string[] = [];
    shell.openPath = async (path) => (calls.push(`open ${path}`), '');
    shell.showItemInFolder = (path) => void calls.push(`reveal ${path}`);
    dialog.showSaveDialog = async () => ({ canceled: false, filePath });
    return calls;
  }, saved);
  await app.resize(900, 600);
  await app.panel('Subagents');
  await ask(app, 'Report on the cart', 'This turn changed 4 files');
  const dialog = app.page.getByRole('dialog');
  return {
    saved,
    dialog,
    close: () => app.button('Close', dialog).click(),
    row: (path: string) => app.chat.getByRole('listitem', { name: path, exact: true }),
    expectHanded: (how: 'open' | 'reveal', path: string) =>
      expect.poll(() => handed.evaluate((calls) => calls.splice(0))).toEqual([`${how} ${join(app.project, path)}`]),
  };
}

test("a turn's files are opened or revealed, and one that could run is only revealed", async ({ open }) => {
  const app = await open(project);
  const { row, expectHanded } = await afterReport(app);
  await app.button('Open', row('out/report.md')).click();
  await expectHanded('open', 'out/report.md');
  await app.button('Reveal', row('out/chart.svg')).click();
  await expectHanded('reveal', 'out/chart.svg');
  await app.button('Open', row('run.sh')).click();
  await expectHanded('reveal', 'run.sh');
  await expect(row('run.sh')).toContainText('not opened, because opening a file of this kind can run it');
  await expectAccessible(app);
});

test('a file is saved elsewhere, and Markdown as a PDF in which nothing has run', async ({ open }) => {
  const app = await open(project);
  const { row, saved } = await afterReport(app);
  await app.button('Save as', row('out/chart.svg')).click();
  await expect(row('out/chart.svg')).toContainText(`Saved as ${saved}`);
  expect(readFileSync(saved, 'utf8')).toBe(CHART);

  await app.button('Save as PDF', row('out/report.md')).click();
  await expect(row('out/report.md')).toContainText('Saved as');
  const text = pdfText(await app.electron.evaluate(() => process.execPath), readFileSync(saved));
  expect(text).toMatch(/Findings\s+All well, see the page\.\s+Sales chart[^]*<script>/);
  expect(text).not.toContain('ran42');
});

test('a preview draws images and Markdown, and shows HTML only as text', async ({ open }) => {
  const app = await open(project);
  const { row, dialog, close, expectHanded } = await afterReport(app);
  await app.button('Preview', row('out/chart.svg')).click();
  await expect(dialog.getByRole('img', { name: 'out/chart.svg' })).toHaveJSProperty('naturalWidth', 120);
  await close();
  await app.button('Preview', row('out/report.md')).click();
  await expect(dialog.getByRole('heading', { name: 'Findings' })).toBeVisible();
  await expectAccessible(app);
  await dialog.getByRole('link', { name: 'the page' }).click();
  await expect(dialog).toContainText('<h1>Page</h1><script>');
  await app.button('Open', dialog).click();
  await expectHanded('reveal', 'out/page.html');
  await close();
  expect(await app.page.title()).not.toBe('ran');
});

test("path:line in a reply or on a card opens that line, but only among the project's files", async ({ open }) => {
  const app = await open(project);
  const { chat } = app;
  writeFileSync(join(app.project, '..', 'private.txt'), 'Private words');
  const { dialog, close, expectHanded } = await afterReport(app);
  const marked = dialog.locator('[aria-current=location]');
  await expect(chat.getByRole('link')).toHaveText(['src/cart.ts:200', 'cart.ts:3', '../private.txt:1']);
  await chat.getByRole('link', { name: 'src/cart.ts:200' }).click();
  await expect(marked).toContainText('item200 ');
  await expect(marked).toBeInViewport();
  await expect(marked.getByText('export', { exact: true })).toHaveAttribute('style', /color/);
  await expectAccessible(app);
  await app.button('Open', dialog).click();
  await expectHanded('open', 'src/cart.ts');
  await close();

  await chat.getByRole('link', { name: 'cart.ts:3' }).click();
  await expect(dialog).toHaveAccessibleName('src/cart.ts:3');
  await close();
  await chat.getByRole('link', { name: 'private.txt' }).click();
  await expect(dialog.getByRole('alert')).toContainText('leads outside this project');
  await close();

  await app.card('Draw a chart').getByRole('button', { expanded: false }).first().click();
  await app.card('Draw a chart').getByRole('link', { name: 'src/cart.ts:7' }).click();
  await expect(marked).toContainText('item7 ');
});

test('a preview is left behind with its conversation', async ({ open }) => {
  const app = await open(project);
  const { page, chat } = app;
  const { row, dialog } = await afterReport(app);
  await app.button('Preview', row('run.sh')).click();
  await expect(dialog).toContainText('echo hi');
  await page.keyboard.press('ControlOrMeta+n');
  await expect(dialog).toBeHidden();
  await expect(chat).toBeHidden();
  await page.keyboard.press('ControlOrMeta+]');
  await expect(chat).toContainText('This turn changed 4 files');
});

test('a turn that was replaced can still be undone', async ({ open }) => {
  const app = await open(project);
  const { server, chat } = app;
  const { dialog } = await afterReport(app);
  server.script = () => 'Nothing to do.';
  await app.button('Retry this turn').click();
  await expect(chat).toContainText('A replaced turn changed 4 files');
  await expect(app.button('Stop')).toBeHidden();
  await app.button('Undo turn').click();
  await app.button('Undo turn', dialog).click();
  await expect.poll(() => app.read('run.sh')).toBeNull();
});

test('an edit shows in the chat as what it replaced', async ({ open }) => {
  const edits = [
    { oldText: 'one', newText: 'uno' },
    { oldText: 'two', newText: 'dos', replaceAll: true },
  ];
  const app = await open({
    script: play({ Translate: [call('edit_file', { path: 'a.txt', edits })] }),
    files: { 'a.txt': 'one two two\n' },
    settings: { mode: 'hands-off' },
  });
  await turn(app, 'Translate');
  await app.chat.locator('summary', { hasText: /^Edit\s*a\.txt/ }).click();
  await expect(app.chat.getByRole('group', { name: 'The change' })).toContainText(/one[^]*every match[^]*dos/);
});

test('an image that is read or handed to a subagent shows in the chat and the log, and opens larger', async ({
  open,
}) => {
  const review = play({
    Review: [delegate({ goal: 'Compare', images: ['chart.png'] }), call('read_file', { path: 'chart.png' })],
  });
  const app = await open({
    script: (request) => (request.images.length ? 'I see it.' : review(request)),
    settings: withModels({ scripted: { images: true } }, { mode: 'hands-off' }),
  });
  const { page } = app;
  writeFileSync(join(app.project, 'chart.png'), png(40, 120, 200));
  await ask(app, 'Review', 'I see it.');
  await app.chat.locator('summary', { hasText: /^Read\s*chart\.png/ }).click();
  await expect(app.chat.getByRole('img', { name: 'chart.png' })).toHaveJSProperty('naturalWidth', 16);

  const log = await app.panel('Log');
  await log.locator('summary', { hasText: /From its parent: Compare/ }).click();
  await log.locator('summary', { hasText: /Result of read_file: chart\.png/ }).click();
  await expect(log.getByRole('img', { name: 'chart.png' })).toHaveCount(2);
  await expectAccessible(app);
  await log.getByRole('img', { name: 'chart.png' }).last().click();
  await expect(page.getByRole('dialog', { name: 'chart.png' }).getByRole('img', { name: 'chart.png' })).toBeVisible();
});
