import { readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type App, expect, test } from '../app.ts';
import { expectAccessible } from '../helpers/accessible.ts';
import { pdfText } from '../helpers/pdf-text.ts';
import { type Answer, gate, type ModelRequest } from '../model-server/server.ts';

const withModels =
  (models: object) =>
  ({ server }: { server: { url: string } }) => ({
    providers: { local: { kind: 'openai-compatible', baseUrl: server.url, models } },
  });
const textFile = (name: string, text: string) => ({ name, mimeType: 'text/plain', buffer: Buffer.from(text) });
const write = (path: string, content: string) => ({ name: 'write_file', args: { path, content } });

/** Pastes a PNG of noise, which does not compress, and returns its size. */
function pasteImage({ composer }: App, name: string, width: number, height: number): Promise<number> {
  return composer.evaluate(
    async (box, image) => {
      const canvas = new OffscreenCanvas(image.width, image.height);
      const pixels = new ImageData(image.width, image.height);
      for (let at = 0, seed = 1; at < pixels.data.length; at++) {
        seed = (seed * 48271) % 2147483647;
        pixels.data[at] = at % 4 === 3 ? 255 : seed % 256;
      }
      canvas.getContext('2d')!.putImageData(pixels, 0, 0);
      const file = new File([await canvas.convertToBlob()], image.name, { type: 'image/png' });
      const clipboardData = new DataTransfer();
      clipboardData.items.add(file);
      box.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true, cancelable: true }));
      return file.size;
    },
    { name, width, height },
  );
}

/** Drops files on the window's header, by the way that the system does. */
async function drop({ page }: App, files: string[]): Promise<void> {
  const session = await page.context().newCDPSession(page);
  const at = { x: 400, y: 20, data: { items: [], files, dragOperationsMask: 1 } };
  for (const type of ['dragEnter', 'dragOver'] as const) await session.send('Input.dispatchDragEvent', { type, ...at });
  await expect(page.getByText('Drop to attach')).toBeVisible();
  await session.send('Input.dispatchDragEvent', { type: 'drop', ...at });
  await session.detach();
}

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

test('the composer completes strategies, agents and paths, and sends by the strategy that was picked', async ({
  launch,
}) => {
  const app = await launch({
    script: () => 'Seen.',
    files: { 'src/cart.ts': '', 'src/orders.ts': '', 'docs/price list.md': '', '.gitignore': 'built/\n' },
  });
  app.write('built/cart.js', '');
  const options = () => app.page.getByRole('listbox', { name: 'Suggestions' }).getByRole('option');
  await app.resize(900, 600);
  await app.panel('Subagents');

  await test.step('complete', async () => {
    const { composer, page } = app;
    await composer.fill('/');
    await expect(options()).toHaveText([/^\/collaborate/, /^\/debate/, /^\/council/, /^\/compact/]);
    await composer.press('ArrowDown');
    await expect(page.locator(`#${await composer.getAttribute('aria-activedescendant')}`)).toContainText('/debate');
    await composer.press('Enter');
    await expect(composer).toHaveValue('/debate ');
    await expect(app.button('Strategy: Debate')).toBeVisible();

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

    await composer.fill('Ask @ord');
    await expect(options()).toHaveCount(1);
    await composer.press('Escape');
    await expect(options()).toHaveCount(0);
    await composer.press('Enter');
    await expect(app.chat).toContainText('Seen.');
    expect(app.server.requests.map(({ last }) => last.text)).toEqual(['Ask @ord']);
  });

  await test.step('choose a council, and retry it', async () => {
    const { page, server } = app;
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

  await test.step('with delegation off', async () => {
    const { page } = app;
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
    await expect(options()).toHaveCount(0);
  });
});

test('files are attached by drop, paste and button, and the draft outlasts a refusal and a crash', async ({
  launch,
}) => {
  const finish = gate();
  const app = await launch({
    script: () => ({ text: 'Seen.', hold: finish.promise }),
    settings: withModels({ scripted: { images: true } }),
    files: { 'src/cart.ts': '' },
  });
  const chips = () => app.page.getByRole('list', { name: 'Attached files' }).getByRole('listitem');
  const choose = async (files: ReturnType<typeof textFile>[] | string) => {
    const chooser = app.page.waitForEvent('filechooser');
    await app.button('Attach files').click();
    await (await chooser).setFiles(files);
  };
  await app.resize(900, 600);
  await app.panel('Subagents');

  await test.step('attach', async () => {
    const { page } = app;
    const address = page.url();
    app.write('page.html', '<h1>Dropped words</h1>');
    await drop(app, [join(app.project, 'page.html'), join(app.project, 'src')]);
    await expect(page.getByRole('alert')).toContainText('src cannot be read. If it is a folder');
    expect(page.url()).toBe(address);

    app.write('huge.txt', '');
    truncateSync(join(app.project, 'huge.txt'), 21 * 2 ** 20);
    await choose(join(app.project, 'huge.txt'));
    await expect(page.getByRole('alert')).toContainText('huge.txt is over 20 MB');
    await choose([textFile('a.bin', '\0\0'), textFile('torn.gif', 'GIF89a'), textFile('bad.pdf', '%PDF-nonsense')]);
    await expect(page.getByRole('alert')).toContainText(/a\.bin is not text[^]*torn\.gif is a damaged image/);
    expect(await pasteImage(app, 'photo.png', 2400, 700)).toBeGreaterThan(3.75 * 2 ** 20);
    await expect(chips()).toHaveText([/page\.html/, /bad\.pdf/, /photo\.png.*scaled down/]);

    await app.send('Take your time');
    await expect(page.getByRole('alert')).toContainText('bad.pdf cannot be read');
    await expect(app.composer).toHaveValue('Take your time');
    await expect(chips()).toHaveCount(3);
    await expectAccessible(app);
    await app.button('Remove bad.pdf').click();
  });

  await test.step('crash, and send', async () => {
    await draftsSaved(app);
    await app.kill();
    await app.start();
    await app.resize(900, 600);
    await app.panel('Subagents');
    await expect(app.composer).toHaveValue('Take your time');
    await expect(chips()).toHaveText([/page\.html/, /photo\.png/]);
    await app.composer.press('Enter');

    const request = await app.server.waitFor(({ last }) => last.text.includes('Take your time'));
    expect(request.last.text).toContain('Dropped words');
    expect(JSON.stringify(request.body)).toMatch(/data:image\/(png|jpeg);base64,/);
    await expect(chips()).toHaveCount(0);
    await expect(app.chat.getByRole('img', { name: 'photo.png' })).toHaveJSProperty('naturalWidth', 2048);
    const overflow = await app.composer.evaluate(
      ({ form }: HTMLTextAreaElement) => form!.scrollWidth - form!.clientWidth,
    );
    expect(overflow).toBe(0);
    for (const name of ['Stop', 'Send']) await expect(app.button(name)).toBeInViewport({ ratio: 1 });
    await expectAccessible(app);
    finish.open();
    await expect(app.button('Stop')).toBeHidden();

    await app.chat.getByRole('button', { name: 'page.html' }).click();
    await expect(app.page.getByRole('dialog', { name: 'page.html' })).toContainText('<h1>Dropped words</h1>');
    await app.page.keyboard.press('Escape');

    await choose(Array.from({ length: 21 }, (_, index) => textFile(`note-${index}.txt`, 'x')));
    await expect(app.page.getByRole('alert')).toContainText('note-20.txt must go in the next one');
    await app.button('Send').click();
    await app.server.waitFor(({ last }) => last.text.startsWith('<attached-file name="note-0.txt"'));
    await expect(app.button('Stop')).toBeHidden();
  });
});

test('messages are copied, edited and retried, and a long conversation compacts under a true meter', async ({
  launch,
}) => {
  const afterSummary = gate();
  const script = ({ system, first, last, step, messages }: ModelRequest): Answer | Promise<Answer> => {
    if (system.startsWith('You summarise')) return 'They spoke of **tea**.';
    if (first.startsWith('Write a note')) return step ? 'Noted.' : { calls: [write('note.txt', 'note\n')] };
    if (last.text === 'Delegate it')
      return { calls: [{ name: 'subagent', args: { tasks: [{ goal: 'Write a note', tools: ['write'] }] } }] };
    const text = `Answer to ${last.role === 'tool' ? 'the report' : last.text.slice(0, 12)}`;
    return messages.some((message) => message.text.includes('They spoke of'))
      ? afterSummary.promise.then(() => text)
      : text;
  };
  const app = await launch({
    script,
    server: { contextWindow: 16_000, models: ['scripted', 'roomy'] },
    settings: withModels({ scripted: { contextWindow: 16_000 }, roomy: { contextWindow: 160_000 } }),
  });
  const { page, server, chat } = app;
  const said = () =>
    server.requests.at(-1)!.messages.filter(({ role, text }) => role === 'user' && !text.startsWith('From the app'));
  const meter = page.getByRole('meter', { name: 'Context used' });
  const used = async () => Number(await meter.getAttribute('aria-valuenow'));
  const ask = async (text: string, answer = text.slice(0, 12)) => {
    await app.send(text);
    await expect(chat).toContainText(`Answer to ${answer}`);
    await expect(app.button('Stop')).toBeHidden();
  };
  await app.resize(1600, 1000);

  await test.step('copy, edit and retry', async () => {
    await ask('Hello');
    await ask('Delegate it', 'the report');
    await ask('Thanks');
    const copied = () => app.electron.evaluate(({ clipboard }) => clipboard.readText());
    await app.button('Copy your words').first().click();
    await expect.poll(copied).toBe('Hello');
    await app.button('Copy the reply').last().click();
    await expect.poll(copied).toBe('Answer to Thanks');

    await app.button('Edit and resend').nth(1).click();
    await expect(page.getByRole('textbox', { name: 'Text to resend' })).toBeFocused();
    await expect(chat).toContainText('your 1 later message');
    await expectAccessible(app);
    await page.keyboard.type(' not');
    await page.keyboard.press('Enter');
    await expect(chat).toContainText('Answer to Delegate it');
    await expect(chat).not.toContainText(/Thanks|the report|Write a note/);
    expect(said().map(({ text }) => text)).toEqual(['Hello', 'Delegate it not']);
    await expect(await app.panel('Log')).toContainText('Answer to Thanks');
    await expect(await app.panel('Changes')).toContainText('note.txt');

    await app.button('Retry this turn').first().click();
    await app.button('Retry', page.getByRole('dialog', { name: 'Retry from here?' })).click();
    await expect(chat).not.toContainText('Delegate it');
    await expect(chat).toContainText('Answer to Hello');
    expect(said().map(({ text }) => text)).toEqual(['Hello']);
  });

  await test.step('compact', async () => {
    const long = (name: string, words: number) => `${name} ${'tea '.repeat(words)}`.trim();
    for (const name of ['first part', 'second part']) await ask(long(name, 2400));
    const before = await used();
    await app.send(long('third part', 2400));
    const mark = chat.getByText('Earlier messages were summed up');
    await expect(mark).toBeVisible();
    await expect.poll(used).toBeLessThan(before);
    const estimate = await used();
    afterSummary.open();
    await expect(chat).toContainText('Answer to third part');
    expect(Math.abs((await used()) - estimate)).toBeLessThan(5);
    expect(JSON.stringify(said())).not.toContain('first part');

    await expect(chat).not.toContainText('They spoke of');
    await mark.click();
    await expect(chat).toContainText('They spoke of tea.');
    await expect(chat).toContainText('Answer to first part');
    await expectAccessible(app);

    const small = await used();
    await app.button('Model: scripted').click();
    await page.getByRole('option', { name: 'roomy' }).click();
    await expect.poll(used).toBe(Math.ceil(small / 10));
  });
});

test("a turn's files can be previewed, saved and opened, but never run or reached outside the project", async ({
  launch,
}) => {
  const app = await launch({
    settings: { mode: 'hands-off' },
    files: {
      'src/cart.ts': Array.from({ length: 300 }, (_, index) => `export const item${index + 1} = 1;\n`).join(''),
    },
  });
  const { page, chat, server, electron } = app;
  const report = `# Findings\n\nAll **well**, see [the page](page.html).\n\n![chart](chart.svg)\n\n| Part | State |\n|---|---|\n| cart | fine |\n\n<script>document.write('ran' + 42)</script>\n`;
  const chart = '<svg xmlns="http://www.w3.org/2000/svg" width="120" height="40"><text y="20">Sales chart</text></svg>';
  server.script = ({ first, step }) => {
    if (first.startsWith('Draw'))
      return step ? 'Drawn, as src/cart.ts:7 asks.' : { calls: [write('out/chart.svg', chart)] };
    if (step) return 'The fault is at src/cart.ts:200. See also `cart.ts:3`, ../private.txt:1 and example.com:8080.';
    const draw = { name: 'subagent', args: { tasks: [{ goal: 'Draw a chart', tools: ['write'] }] } };
    const html = '<h1>Page</h1><script>document.title = "ran"</script>';
    return {
      calls: [write('out/report.md', report), write('out/page.html', html), write('run.sh', 'echo hi\n'), draw],
    };
  };
  const saved = join(app.project, '..', 'saved');
  // The system's own dialog, file manager and programs are all that stand in here.
  const handed = await electron.evaluateHandle(({ dialog, shell }, filePath) => {
    const calls: string[] = [];
    shell.openPath = async (path) => (calls.push(`open ${path}`), '');
    shell.showItemInFolder = (path) => void calls.push(`reveal ${path}`);
    dialog.showSaveDialog = async () => ({ canceled: false, filePath });
    return calls;
  }, saved);
  const expectHanded = (how: string, path: string) =>
    expect.poll(() => handed.evaluate((calls) => calls.splice(0))).toEqual([`${how} ${join(app.project, path)}`]);
  const row = (path: string) => chat.getByRole('listitem', { name: path, exact: true });
  const dialog = page.getByRole('dialog');
  const close = () => app.button('Close', dialog).click();
  writeFileSync(join(app.project, '..', 'private.txt'), 'Private words');
  await app.resize(900, 600);
  await app.panel('Subagents');
  await app.send('Report on the cart');
  await expect(chat).toContainText('This turn changed 4 files');
  await expect(app.button('Stop')).toBeHidden();

  await test.step('open, reveal and save', async () => {
    await app.button('Open', row('out/report.md')).click();
    await expectHanded('open', 'out/report.md');
    await app.button('Reveal', row('out/chart.svg')).click();
    await expectHanded('reveal', 'out/chart.svg');
    await app.button('Open', row('run.sh')).click();
    await expectHanded('reveal', 'run.sh');
    await expect(row('run.sh')).toContainText('not opened, because opening a file of this kind can run it');
    await expectAccessible(app);

    await app.button('Save as', row('out/chart.svg')).click();
    await expect(row('out/chart.svg')).toContainText(`Saved as ${saved}`);
    expect(readFileSync(saved, 'utf8')).toBe(chart);
    await app.button('Save as PDF', row('out/report.md')).click();
    await expect(row('out/report.md')).toContainText('Saved as');
    const text = pdfText(await electron.evaluate(() => process.execPath), readFileSync(saved));
    expect(text).toMatch(/Findings\s+All well, see the page\.\s+Sales chart[^]*<script>/);
    expect(text).not.toContain('ran42');
  });

  await test.step('preview', async () => {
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
    expect(await page.title()).not.toBe('ran');
  });

  await test.step('path:line', async () => {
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

  await test.step('a preview is left behind with its conversation', async () => {
    await page.keyboard.press('ControlOrMeta+n');
    await expect(dialog).toBeHidden();
    await expect(chat).toBeHidden();
    await page.keyboard.press('ControlOrMeta+]');
    await expect(chat).toContainText('This turn changed 4 files');
  });

  await test.step('a replaced turn can still be undone', async () => {
    server.script = () => 'Nothing to do.';
    await app.button('Retry this turn').click();
    await expect(chat).toContainText('A replaced turn changed 4 files');
    await expect(app.button('Stop')).toBeHidden();
    await app.button('Undo turn').click();
    await app.button('Undo turn', dialog).click();
    await expect.poll(() => app.read('run.sh')).toBeNull();
  });
});
