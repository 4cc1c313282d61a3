import { expectAccessible } from '../helpers/accessible.ts';
import { expect, test } from '../helpers/fixtures.ts';
import { ask } from '../helpers/play.ts';

test('a newcomer connects a server with its key, picks a model and a folder, and gets an answer', async ({
  launch,
}) => {
  const app = await launch({
    server: { key: 'right-key', models: ['small', 'large'] },
    settings: { providers: undefined, model: undefined },
    openProject: false,
  });
  const { page, server } = app;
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

  await ask(app, 'Hi', 'Hello.');
  expect(server.requests.filter(({ first }) => first === 'Hi').map(({ model }) => model)).toEqual(['large']);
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
