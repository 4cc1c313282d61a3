import { expectAccessible } from '../helpers/accessible.ts';
import type { App } from '../helpers/app.ts';
import { expect, test } from '../helpers/fixtures.ts';
import { ask, delegate, heard, play, turn, write } from '../helpers/play.ts';
import { withModels } from '../helpers/settings.ts';
import { gate } from '../model-server/server.ts';

/** What the user said in the model's latest request. */
const said = ({ server }: App) =>
  server.requests
    .at(-1)!
    .messages.filter(({ role, text }) => role === 'user' && !text.startsWith('From the app'))
    .map(({ text }) => text);

test('a reply is shown as Markdown, and nothing in it is fetched or run', async ({ open }) => {
  const app = await open();
  const { page, server } = app;
  server.script = () =>
    [
      '**Bold**, a [page](https://example.com/docs) and a [trap](javascript:document.title="ran").',
      `![chart](${server.origin}/chart.png)`,
      `<img src="${server.origin}/raw.png" onerror="document.title='ran'">`,
      '```ts\nconst answer = 42;\n```',
    ].join('\n\n');
  const fetched: string[] = [];
  page.on('request', (request) => request.url().startsWith('http') && fetched.push(request.url()));
  await app.electron.evaluate(({ shell }) => {
    shell.openExternal = async (url) => void Object.assign(globalThis, { opened: url });
  });

  await app.send('Show me');
  await expect(app.chat.locator('strong')).toHaveText('Bold');
  await expect(app.chat.locator('pre span[style]').first()).toHaveText('const');
  await expect(app.chat.getByRole('link')).toHaveText(['page', 'Image: chart']);
  await expect(app.chat).toContainText('<img src=');
  await expect(app.chat.locator('img')).toHaveCount(0);
  await expectAccessible(app);

  await app.chat.getByRole('link', { name: 'page' }).click();
  await expect
    .poll(() => app.electron.evaluate(() => Reflect.get(globalThis, 'opened')))
    .toBe('https://example.com/docs');
  expect(fetched).toEqual([]);
});

test("the page's origin serves its own files, and no path leads out of their folder", async ({ open }) => {
  const app = await open();
  const paths = [
    'index.html',
    '../main/index.js',
    '%2e%2e/main/index.js',
    '..%2fmain%2findex.js',
    '..\\main\\index.js',
  ];
  const served = await app.electron.evaluate(
    ({ net }, asked) =>
      Promise.all(
        asked.map((path) =>
          net.fetch(`muster://app/${path}`).then(
            ({ ok }) => ok,
            () => false,
          ),
        ),
      ),
    paths,
  );
  expect(served).toEqual([true, false, false, false, false]);
});

test('a failure leads to Settings and can be retried', async ({ open }) => {
  const app = await open({ script: () => ({ status: 401, error: 'Incorrect API key.' }) });
  await app.send('Hello');
  const failure = app.chat.getByRole('alert');
  await app.button('Open Settings', failure).click();
  await expect(app.page.getByRole('tab', { name: 'Models', selected: true })).toBeVisible();
  await app.page.keyboard.press('Escape');

  app.server.script = ({ last }) => `You said ${last.text}`;
  await app.button('Retry', failure).click();
  await expect(app.chat).toContainText('You said Hello');
  await expect(app.button('Retry')).toBeHidden();
});

test('a change is approved by keyboard in a small window', async ({ open }) => {
  const app = await open({ script: play({ 'Take a note': [write('notes.md', 'Remember the milk.\n'), 'Written.'] }) });
  await app.resize(900, 600);
  await app.send('Take a note');
  await expect(app.page.getByRole('region', { name: 'Approval' })).toContainText('+ Remember the milk.');
  await expect(app.button('Stop')).toBeInViewport({ ratio: 1 });
  await expectAccessible(app);
  expect(app.read('notes.md')).toBeNull();

  for (const answer of ['No', 'Always in this project', 'Always in this conversation', 'Allow once']) {
    await app.page.keyboard.press('Shift+Tab');
    await expect(app.button(answer)).toBeFocused();
  }
  await app.page.keyboard.press('Enter');
  await expect(app.chat).toContainText('Written.');
  expect(app.read('notes.md')).toBe('Remember the milk.\n');
  await expect(app.composer).toBeFocused();
});

test.describe('an earlier message', () => {
  const script = play({
    Hello: [],
    'Delegate it not': [],
    'Delegate it': [delegate({ goal: 'Write a note', tools: ['write'] }), 'The report is in.'],
    'Write a note': [write('note.txt', 'note\n')],
    Thanks: [],
  });

  test('is copied, and so is a reply', async ({ open }) => {
    const app = await open({ script });
    await turn(app, 'Hello');
    await turn(app, 'Thanks');
    const copied = () => app.electron.evaluate(({ clipboard }) => clipboard.readText());
    await app.button('Copy your words').first().click();
    await expect.poll(copied).toBe('Hello');
    await app.button('Copy the reply').last().click();
    await expect.poll(copied).toBe('Done: Thanks');
  });

  test('is edited and sent again, and what it replaces stays in the log and in Changes', async ({ open }) => {
    const app = await open({ script });
    const { page, chat } = app;
    await app.resize(1600, 1000);
    await turn(app, 'Hello');
    await ask(app, 'Delegate it', 'The report is in.');
    await turn(app, 'Thanks');

    await app.button('Edit and resend').nth(1).click();
    await expect(page.getByRole('textbox', { name: 'Text to resend' })).toBeFocused();
    await expect(chat).toContainText('your 1 later message');
    await expectAccessible(app);
    await page.keyboard.type(' not');
    await page.keyboard.press('Enter');
    await expect(chat).toContainText('Done: Delegate it not');
    await expect(chat).not.toContainText(/Thanks|The report|Write a note/);
    expect(said(app)).toEqual(['Hello', 'Delegate it not']);
    await expect(await app.panel('Log')).toContainText('Done: Thanks');
    await expect(await app.panel('Changes')).toContainText('note.txt');
  });

  test('is retried, after a question, in place of all that followed it', async ({ open }) => {
    const app = await open({ script });
    await turn(app, 'Hello');
    await turn(app, 'Thanks');
    await app.button('Retry this turn').first().click();
    await app.button('Retry', app.page.getByRole('dialog', { name: 'Retry from here?' })).click();
    await expect(app.chat).not.toContainText('Thanks');
    await expect(app.chat).toContainText('Done: Hello');
    expect(said(app)).toEqual(['Hello']);
  });
});

test.describe('the context meter', () => {
  const meter = ({ page }: App) => page.getByRole('meter', { name: 'Context used' });
  const percentUsed = async (app: App) => Number(await meter(app).getAttribute('aria-valuenow'));
  const long = (name: string) => `${name}${' tea'.repeat(2400)}`;
  const twoModels = {
    server: { contextWindow: 16_000, models: ['scripted', 'roomy'] },
    settings: withModels({ scripted: { contextWindow: 16_000 }, roomy: { contextWindow: 160_000 } }),
  };
  const halfFull = {
    script: () => ({ text: 'Sawn.', usage: { input: 11_990, cached: 9000, output: 10 } }),
    settings: { context: { compactAtTokens: 24_000 } },
  };

  test('falls to a true estimate when a long conversation is compacted, and the summary can be read', async ({
    open,
  }) => {
    const afterSummary = gate();
    const app = await open({
      ...twoModels,
      async script(request) {
        if (request.system.startsWith('You summarise')) return 'They spoke of **tea**.';
        if (heard(request).includes('They spoke of')) await afterSummary.promise;
        return `Answer to ${request.last.text.slice(0, 12)}`;
      },
    });
    const { chat } = app;
    const used = () => percentUsed(app);
    await app.resize(1600, 1000);
    for (const name of ['first part', 'second part']) await ask(app, long(name), `Answer to ${name}`);
    const before = await used();
    await app.send(long('third part'));
    const mark = chat.getByText('Earlier messages were summed up');
    await expect(mark).toBeVisible();
    await expect.poll(used).toBeLessThan(before);
    const estimate = await used();
    afterSummary.open();
    await expect(chat).toContainText('Answer to third part');
    expect(Math.abs((await used()) - estimate)).toBeLessThan(5);
    expect(said(app).join()).not.toContain('first part');

    await expect(chat).not.toContainText('They spoke of');
    await mark.click();
    await expect(chat).toContainText('They spoke of tea.');
    await expect(chat).toContainText('Answer to first part');
    await expectAccessible(app);
  });

  test("is measured against the window of the conversation's model", async ({ open }) => {
    const app = await open(twoModels);
    await ask(app, long('One part'), 'Hello.');
    const small = await percentUsed(app);
    await app.button('Model: scripted').click();
    await app.page.getByRole('option', { name: 'roomy' }).click();
    await expect.poll(() => percentUsed(app)).toBe(Math.ceil(small / 10));
  });

  test("shows the provider's count, beside what the cache served", async ({ open }) => {
    const app = await open(halfFull);
    await app.send('Saw the oak');
    await expect(app.page.getByText(/tokens, 9.* cached/)).toBeVisible();
    await expect(meter(app)).toHaveAttribute('aria-valuenow', '50');
  });

  test('is emptied by /compact, which says why when it fails', async ({ open }) => {
    const app = await open(halfFull);
    await ask(app, 'Saw the oak', 'Sawn.');
    app.server.script = () => ({ status: 400, error: 'Not today' });
    await app.send('/compact');
    await expect(app.chat).toContainText(/The conversation was not compacted.*Not today/);

    const summary = gate();
    app.server.script = () => ({ text: 'The oak is sawn.', hold: summary.promise });
    await app.send('/compact keep the measurements');
    await expect(app.chat.getByRole('status')).toHaveText('Summing up…');
    summary.open();
    await app.chat.getByText('Earlier messages were summed up').click();
    await expect(app.chat).toContainText('The oak is sawn.');
    expect(await percentUsed(app)).toBeLessThan(20);
  });
});
