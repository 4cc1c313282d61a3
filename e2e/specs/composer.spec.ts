import { truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { docx, pdf } from '../../src-main/tools/testing/documents.ts';
import { expectAccessible } from '../helpers/accessible.ts';
import type { App } from '../helpers/app.ts';
import { chips, chooseFiles, dropFiles, pasteImage, textFile } from '../helpers/attaching.ts';
import { expect, test } from '../helpers/fixtures.ts';
import { ask, call, endless, play, turn } from '../helpers/play.ts';
import { withModels } from '../helpers/settings.ts';
import type { ModelRequest } from '../model-server/server.ts';

const suggestions = ({ page }: App) => page.getByRole('listbox', { name: 'Suggestions' }).getByRole('option');

/** Leaves the composer as little room as it ever has. */
async function narrow(app: App): Promise<void> {
  await app.resize(900, 600);
  await app.panel('Subagents');
}

test.describe('completion', () => {
  const files = { 'src/cart.ts': '', 'src/orders.ts': '', 'docs/price list.md': '', '.gitignore': 'built/\n' };

  test('/ offers the strategies, and picks one by keyboard', async ({ open }) => {
    const app = await open();
    const { composer, page } = app;
    await composer.fill('/');
    await expect(suggestions(app)).toHaveText([/^\/collaborate/, /^\/debate/, /^\/council/, /^\/compact/]);
    await composer.press('ArrowDown');
    await expect(page.locator(`#${await composer.getAttribute('aria-activedescendant')}`)).toContainText('/debate');
    await composer.press('Enter');
    await expect(composer).toHaveValue('/debate ');
    await expect(app.button('Strategy: Debate')).toBeVisible();
  });

  test('@ offers agents, folders and files, but not those that git ignores', async ({ open }) => {
    const app = await open({ files });
    const { composer } = app;
    const options = () => suggestions(app);
    app.write('built/cart.js', '');
    await narrow(app);
    await composer.fill('@');
    await expect(options().first()).toContainText('analyst');
    await expect(options().filter({ hasText: 'docs/' }).first()).toBeAttached();
    await expectAccessible(app);
    await composer.pressSequentially('sco');
    await composer.press('Tab');
    await composer.pressSequentially('read @cart');
    await expect(options()).toHaveText(['cart.tssrc/']);
    await composer.press('Enter');
    await composer.pressSequentially('and @doc');
    await options().first().click();
    await expect(options()).toHaveText(['price list.mddocs/']);
    await composer.press('Tab');
    await expect(composer).toHaveValue('@scout read @src/cart.ts and @"docs/price list.md" ');
  });

  test('Escape closes the list, and Enter then sends what was typed', async ({ open }) => {
    const app = await open({ script: () => 'Seen.', files });
    const { composer } = app;
    const options = () => suggestions(app);
    await composer.fill('Ask @ord');
    await expect(options()).toHaveCount(1);
    await composer.press('Escape');
    await expect(options()).toHaveCount(0);
    await composer.press('Enter');
    await expect(app.chat).toContainText('Seen.');
    expect(app.server.requests.map(({ last }) => last.text)).toEqual(['Ask @ord']);
  });
});

test.describe('the strategy menu', () => {
  test('sends to a council of the chosen members, and so does Retry', async ({ open }) => {
    const app = await open({ script: () => 'Seen.' });
    const { page, server } = app;
    await narrow(app);
    await app.button('Strategy: Chat').click();
    await expectAccessible(app);
    await page.getByRole('menuitemradio', { name: 'Council' }).click();
    await expect(app.composer).toBeFocused();
    await app.button('Members: the main agent chooses').click();
    for (const name of [/^scout/, /^writer/]) await page.getByRole('menuitemcheckbox', { name }).click();
    await expect(page.getByText('Choose 1 more')).toBeVisible();
    await page.getByRole('menuitemcheckbox', { name: /^reviewer/ }).click();
    await expectAccessible(app);
    await page.keyboard.press('Escape');

    const asked = () => server.requests.filter(({ first }) => first.includes('Which queue?')).length;
    await app.send('Which queue?');
    // Three members and the coordinator, with no run to choose them.
    await expect.poll(asked).toBe(4);
    await expect(app.button('Stop')).toBeHidden();
    await expect(app.button('Strategy: Chat')).toBeVisible();
    await app.button('Retry this turn').last().click();
    await expect.poll(asked).toBe(8);
    await expect(app.button('Stop')).toBeHidden();
    await expect(app.chat.getByText('Council: scout, writer, reviewer')).toHaveCount(1);
  });

  test('says why it offers nothing once delegation is switched off', async ({ open }) => {
    const app = await open();
    const { page } = app;
    await narrow(app);
    await (await app.settings('Advanced')).getByRole('switch', { name: 'Enable delegation' }).click();
    await page.keyboard.press('Escape');
    await app.button('Strategy: Chat').click();
    await expect(page.getByRole('menuitemradio', { disabled: true })).toHaveCount(3);
    await expect(page.getByRole('menu')).toContainText('Delegation is off');
    await expectAccessible(app);
    await page.keyboard.press('Escape');
    await expect(app.button('Strategy: Chat')).toBeFocused();
    await app.composer.fill('/de');
    await expect(page.getByRole('paragraph').filter({ hasText: 'so strategies cannot be used' })).toBeVisible();
    await expect(suggestions(app)).toHaveCount(0);
  });
});

test.describe("a project's commands", () => {
  const project = {
    files: {
      '.claude/commands/review.md':
        '---\ndescription: Review a pull request\nargument-hint: [number] [focus]\n---\nREVIEW-PR $0\n',
      '.claude/commands/tidy.md': 'TIDY-UP\n',
    },
    script: ({ last }: ModelRequest) => `Read ${last.text.split('\n').at(-1)}`,
  };

  test('one that takes no arguments runs as soon as it is picked', async ({ open }) => {
    const app = await open(project);
    await app.composer.fill('/tidy');
    await expect(suggestions(app)).toHaveCount(1);
    await app.composer.press('Enter');
    await expect(app.chat.getByText('Read TIDY-UP')).toBeVisible();
  });

  test('a misspelt one stays in the composer, with the nearest name', async ({ open }) => {
    const app = await open(project);
    const { page, composer } = app;
    await app.send('/reveiw 7');
    await expect(page.getByRole('alert')).toContainText('Did you mean /review?');
    await expect(composer).toHaveValue('/reveiw 7');
  });
});

test.describe('attachments', () => {
  const settings = withModels({ scripted: { images: true } });

  test('a dropped file is attached, a dropped folder is refused, and the page stays', async ({ open }) => {
    const app = await open({ files: { 'src/cart.ts': '', 'page.html': '<h1>Dropped words</h1>' } });
    const { page } = app;
    const address = page.url();
    await dropFiles(app, [join(app.project, 'page.html'), join(app.project, 'src')]);
    await expect(page.getByRole('alert')).toContainText('src cannot be read. If it is a folder');
    expect(page.url()).toBe(address);
    await expect(chips(app)).toHaveText([/page\.html/]);
  });

  test('a file that is too large, is not text or is damaged is refused by name', async ({ open }) => {
    const app = await open({ settings });
    const alert = app.page.getByRole('alert');
    app.write('huge.txt', '');
    truncateSync(join(app.project, 'huge.txt'), 21 * 2 ** 20);
    await chooseFiles(app, join(app.project, 'huge.txt'));
    await expect(alert).toContainText('huge.txt is over 20 MB');
    await chooseFiles(app, [textFile('a.bin', '\0\0'), textFile('torn.gif', 'GIF89a'), textFile('good.txt', 'x')]);
    await expect(alert).toContainText(/a\.bin is not text[^]*torn\.gif is a damaged image/);
    await expect(chips(app)).toHaveText([/good\.txt/]);
  });

  test('a document that cannot be read keeps the message and its files in the composer', async ({ open }) => {
    const app = await open();
    const { page } = app;
    await narrow(app);
    await chooseFiles(app, [textFile('page.html', '<h1>Words</h1>'), textFile('bad.pdf', '%PDF-nonsense')]);
    await expect(chips(app)).toHaveText([/page\.html/, /bad\.pdf/]);
    await app.send('Take your time');
    await expect(page.getByRole('alert')).toContainText('bad.pdf cannot be read');
    await expect(app.composer).toHaveValue('Take your time');
    await expect(chips(app)).toHaveCount(2);
    await expectAccessible(app);
    await app.button('Remove bad.pdf').click();
    await expect(chips(app)).toHaveText([/page\.html/]);
  });

  test('a large pasted image is scaled down and sent, and the buttons still fit', async ({ open }) => {
    const app = await open({ script: () => endless('Seen.'), settings });
    await narrow(app);
    expect(await pasteImage(app, 'photo.png', 2400, 700)).toBeGreaterThan(3.75 * 2 ** 20);
    await expect(chips(app)).toHaveText([/photo\.png.*scaled down/]);
    await app.send('Take your time');

    const request = await app.server.waitFor(({ last }) => last.text.includes('Take your time'));
    expect(JSON.stringify(request.body)).toMatch(/data:image\/(png|jpeg);base64,/);
    await expect(chips(app)).toHaveCount(0);
    await expect(app.chat.getByRole('img', { name: 'photo.png' })).toHaveJSProperty('naturalWidth', 2048);
    const overflow = await app.composer.evaluate(
      ({ form }: HTMLTextAreaElement) => form!.scrollWidth - form!.clientWidth,
    );
    expect(overflow).toBe(0);
    for (const name of ['Stop', 'Send']) await expect(app.button(name)).toBeInViewport({ ratio: 1 });
    await expectAccessible(app);
  });

  test('a file that was sent opens from the chat, as text', async ({ open }) => {
    const app = await open();
    await chooseFiles(app, [textFile('page.html', '<h1>Dropped words</h1>')]);
    await expect(chips(app)).toHaveCount(1);
    await ask(app, 'Read this', 'Hello.');
    await app.chat.getByRole('button', { name: 'page.html' }).click();
    await expect(app.page.getByRole('dialog', { name: 'page.html' })).toContainText('<h1>Dropped words</h1>');
  });

  test('a message takes twenty files, and needs no words', async ({ open }) => {
    const app = await open();
    await chooseFiles(
      app,
      Array.from({ length: 21 }, (_, index) => textFile(`note-${index}.txt`, 'x')),
    );
    await expect(app.page.getByRole('alert')).toContainText('note-20.txt must go in the next one');
    await app.button('Send').click();
    await app.server.waitFor(({ last }) => last.text.startsWith('<attached-file name="note-0.txt"'));
    await expect(app.button('Stop')).toBeHidden();
  });

  test('the model gets the text of an attached document, and of one that it reads', async ({ open }) => {
    const app = await open({ script: play({ Review: [call('read_file', { path: 'terms.pdf' })] }) });
    writeFileSync(join(app.project, 'terms.pdf'), pdf(['Net 30 days']));
    await chooseFiles(app, [{ name: 'offer.docx', mimeType: '', buffer: docx('Total 42') }]);
    await expect(chips(app)).toContainText('offer.docx');
    await turn(app, 'Review');
    expect(app.server.requests[0].first).toContain('Total 42');
    expect(app.server.requests[1].results[0]).toContain('Net 30 days');
  });
});
