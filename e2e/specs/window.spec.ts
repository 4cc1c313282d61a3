import { renameSync } from 'node:fs';
import { expect, test } from '../app.ts';
import { expectAccessible } from '../helpers/accessible.ts';
import { type Answer, gate, type ModelRequest } from '../model-server/server.ts';

const SERVICES = ['cart', 'orders', 'billing'];
const goalOf = (service: string) => `Add a limit to ${service}`;
const FILES = Object.fromEntries(
  SERVICES.map((service) => [`src/${service}.ts`, `export const name = '${service}';\n`]),
);

/** Delegates one edit for each service. Each subagent edits, runs a command, and sums up once `hold` settles. */
function threeEdits(hold?: Promise<void>) {
  return ({ first, last, step }: ModelRequest): Answer => {
    const service = SERVICES.find((name) => first.startsWith(goalOf(name)));
    if (service) {
      const edit = { path: `src/${service}.ts`, oldText: ';\n', newText: ';\nexport const limit = 10;\n' };
      if (step === 0) return { calls: [{ name: 'edit_file', args: edit }] };
      if (step === 1) return { calls: [{ name: 'terminal', args: { command: 'echo checked-$((40 + 2))' } }] };
      return { text: `The ${service} service has its limit.`, hold };
    }
    if (step === 0) {
      const tasks = SERVICES.map((name) => ({ goal: goalOf(name) }));
      return { text: 'I will split this by service.', calls: [{ name: 'subagent', args: { tasks } }] };
    }
    const reported = SERVICES.filter((name) => last.text.includes(`The ${name} service has its limit.`));
    return reported.length ? `Limits are ready in ${reported.join(', ')}.` : 'They are still at work.';
  };
}

test('a newcomer connects a key, has three subagents work at once, chats meanwhile, reviews and lands', async ({
  launch,
}) => {
  const finish = gate();
  const app = await launch({
    script: threeEdits(finish.promise),
    server: { key: 'right-key', models: ['small', 'large'] },
    settings: { providers: undefined, model: undefined },
    files: FILES,
    openProject: false,
  });
  const { page, server } = app;

  await test.step('set up', async () => {
    await page.getByRole('combobox', { name: 'Provider' }).selectOption('OpenAI-compatible server');
    await page.getByLabel('Server address').fill(server.url);
    await page.getByLabel('API key').fill('wrong-key');
    await app.button('Test and save').click();
    await expect(page.getByRole('alert')).toContainText('key');
    await expectAccessible(app);

    await page.getByLabel('API key').fill('right-key');
    await app.button('Test and save').click();
    await page.getByRole('combobox', { name: 'Search models' }).fill('lar');
    await expect(page.getByRole('option')).toHaveCount(1);
    await page.getByRole('option', { name: 'large' }).click();
    await expectAccessible(app);
    await app.button('Start with large').click();

    await app.stubFolderDialog(app.project);
    await app.button('Choose a folder').click();
    await expect(page.getByRole('heading', { level: 1 })).toHaveText('shop');
    await expectAccessible(app);
    expect(JSON.stringify(app.savedSettings())).not.toContain('right-key');
  });

  await test.step('delegate', async () => {
    await app.send('Add a limit to each service, in parallel');
    await expect(page.getByRole('region', { name: 'Approval' })).toContainText('terminal');
    await expectAccessible(app);
    await app.button('Allow in this project').click();

    for (const service of SERVICES)
      await server.waitFor(({ first, step }) => first.startsWith(goalOf(service)) && step === 2);
    expect(server.open).toBe(3);
    await page.getByRole('button', { name: /^3 subagents/ }).click();
    await expect(page.getByRole('article')).toHaveCount(3);
    const card = app.card(goalOf('cart'));
    await card.getByRole('button', { expanded: false }).click();
    await expect(card.getByRole('group', { name: 'Live output' })).toHaveText('The cart service has its limit.');
    await expect(card).toContainText('exit 0');
    await expectAccessible(app);
  });

  await test.step('chat meanwhile', async () => {
    await app.send('How is it going?');
    await expect(app.chat).toContainText('They are still at work.');
    await expect(app.button('Stop')).toBeVisible();

    finish.open();
    await expect(app.chat).toContainText('Limits are ready in cart, orders, billing.');
    await expect(app.button('Stop')).toBeHidden();
    const toMain = server.requests.filter(({ first }) => first.includes('each service'));
    expect(toMain.map(({ model }) => model)).toEqual(['large', 'large', 'large']);
    expect(JSON.stringify(toMain.map(({ messages }) => messages))).not.toContain('checked-42');
    await expect(await app.panel('Log')).toContainText('Ended, answered');
    await page.getByRole('combobox', { name: 'Show the log of' }).selectOption({ index: 2 });
    await expect(page.getByRole('region', { name: 'Transcript' })).toContainText('checked-42');
    await expectAccessible(app);
  });

  await test.step('review and land', async () => {
    expect(app.git('status', '--short')).toBe('');
    await app.button('Review 3 changes').click();
    const change = (service: string) => page.getByRole('group', { name: `Changes: ${goalOf(service)}` });
    await expect(change('cart').getByText('export const limit = 10;')).toBeVisible();
    await expectAccessible(app);

    await app.button('Discard', change('billing')).click();
    await expect(change('billing')).toContainText('Discarded');
    await app.button('Land all').click();
    await expect(change('cart')).toContainText('Landed');
    await expect(change('orders')).toContainText('Landed');
    expect(app.git('status', '--short')).toBe(' M src/cart.ts\n M src/orders.ts\n');
    expect(app.read('src/cart.ts')).toBe("export const name = 'cart';\nexport const limit = 10;\n");
  });

  await test.step('undo the turn', async () => {
    await app.button('Undo turn').click();
    const dialog = page.getByRole('dialog', { name: 'Undo this turn?' });
    await expect(dialog.getByRole('group', { name: 'Files' }).getByRole('listitem')).toContainText([
      'src/cart.ts',
      'src/orders.ts',
    ]);
    await app.button('Undo turn', dialog).click();
    await expect.poll(() => app.git('status', '--short')).toBe('');
  });
});

test('every settings pane is accessible, saves what is typed, and refuses a bad number', async ({ launch }) => {
  const app = await launch();
  const { page } = app;
  for (const tab of ['General', 'Models', 'Project', 'Advanced'] as const) {
    await app.settings(tab);
    await expectAccessible(app);
    await page.keyboard.press('Escape');
    await expect(app.button('Settings')).toBeFocused();
  }

  const delegation = (await app.settings('Advanced')).getByRole('region', { name: 'Delegation' });
  await expect(delegation.getByRole('combobox', { name: 'Subagent model' })).toHaveValue('inherit');
  await delegation.getByRole('switch', { name: 'Enable delegation' }).uncheck();
  await delegation
    .getByRole('group', { name: 'Subagent toolsets' })
    .getByRole('checkbox', { name: 'terminal' })
    .uncheck();

  const dollars = delegation.getByRole('spinbutton', { name: 'Dollars per turn' });
  const typeOver = async (text: string) => {
    await dollars.selectText();
    await page.keyboard.type(`${text}\n`);
  };
  await typeOver('2');
  await expect.poll(() => app.savedSettings().delegation).toMatchObject({ budgetUsd: 2 });
  await typeOver('.5');
  await expect.poll(() => app.savedSettings().delegation).toMatchObject({ budgetUsd: 0.5 });
  await dollars.clear();
  await typeOver('-');
  await expect(delegation.getByRole('alert')).toContainText('a number above 0');
  await dollars.fill('0.5');

  await delegation.getByRole('spinbutton', { name: 'Max spawn depth' }).fill('0');
  await page.keyboard.press('Enter');
  await expect(delegation.getByRole('alert')).toContainText('a whole number of 1 or more');
  await delegation.getByRole('spinbutton', { name: 'Max concurrent subagents' }).fill('12');
  await page.keyboard.press('Escape');

  await expect
    .poll(() => app.savedSettings().delegation)
    .toEqual({ enabled: false, toolsets: ['read', 'write', 'web', 'delegation'], maxConcurrent: 12, budgetUsd: 0.5 });
});

test('a reply is shown as Markdown, and nothing in it is fetched or run', async ({ launch }) => {
  const app = await launch();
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

  // The page's origin holds its own files, and no way leads out of their folder.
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

test('a failure leads to Settings and can be retried', async ({ launch }) => {
  const app = await launch({ script: () => ({ status: 401, error: 'Incorrect API key.' }) });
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

test('a key in the environment is found and offered', async ({ launch }) => {
  const app = await launch({
    server: { key: 'from-the-shell' },
    settings: ({ server }) => ({
      providers: { work: { kind: 'openai-compatible', baseUrl: server.url, apiKeyEnv: 'WORK_KEY' } },
      model: undefined,
    }),
    env: { WORK_KEY: 'from-the-shell' },
  });
  await expect(app.page.getByText('Key found in WORK_KEY')).toBeVisible();
  await app.button('Use work').click();
  await app.button('Start with scripted').click();
  await app.send('Hi');
  await expect(app.chat).toContainText('Hello.');
});

test('a change is approved by keyboard in a small window, and the chat and its draft survive a restart', async ({
  launch,
}) => {
  const write = { name: 'write_file', args: { path: 'notes.md', content: 'Remember the milk.\n' } };
  const app = await launch({ script: ({ step }) => (step === 0 ? { calls: [write] } : 'Written.') });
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

  await app.composer.fill('Half a thought');
  await app.restart();
  await expect(app.chat).toContainText('This turn changed 1 file');
  await expect(app.composer).toHaveValue('Half a thought');
});
