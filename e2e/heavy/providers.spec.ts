import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import type { Locator } from '@playwright/test';
import { expectAccessible } from '../helpers/accessible.ts';
import type { App } from '../helpers/app.ts';
import { muster } from '../helpers/command-line.ts';
import { expect, test } from '../helpers/fixtures.ts';
import { listen, relayTo } from '../helpers/network.ts';
import { startBedrock } from '../model-server/bedrock.ts';
import { startModelServer } from '../model-server/server.ts';

test.describe('a cloud', () => {
  const NO_METADATA = { AWS_EC2_METADATA_DISABLED: 'true', METADATA_SERVER_DETECTION: 'none' };

  async function run({ home, project }: App, model: string, env: object = {}): Promise<string> {
    const { out, err } = await muster(
      { home, project, env: { ...NO_METADATA, ...env } },
      'run',
      '--model',
      model,
      'Hello',
    );
    return out || err;
  }

  const startFakeBedrock = () =>
    startBedrock(() => ({ text: 'From Bedrock.' }), { secrets: { AKIAONE: 'aws-secret' } });

  function connectionForm({ page }: App) {
    const form = page.getByRole('form', { name: 'Connection' });
    return {
      form,
      choose: (name: string, option: string) => form.getByRole('combobox', { name }).selectOption(option),
    };
  }

  test('Bedrock is set up with access keys at the first launch, and answers there and in muster run', async ({
    launch,
  }) => {
    await using bedrock = await startFakeBedrock();
    const app = await launch({ settings: { providers: undefined, model: undefined }, env: NO_METADATA });
    const { page } = app;
    const { form, choose } = connectionForm(app);
    await choose('Provider', 'Amazon Bedrock');
    await choose('Sign in with', 'Access keys');
    await form.getByLabel('Access key id').fill('AKIAONE');
    await form.getByLabel('Secret access key').fill('wrong');
    await form.getByLabel('Region').fill('eu-west-1');
    await app.button('More options').click();
    await form.getByLabel('Server address').fill(bedrock.origin);
    await app.button('Test and save').click();
    await expect(form.getByRole('alert')).toContainText('Amazon Bedrock rejected the saved access keys');
    await expectAccessible(app);
    await form.getByLabel('Secret access key').fill('aws-secret');
    for (const box of await form.getByRole('checkbox', { name: 'unprotected' }).all()) await box.check();
    await app.button('Test and save').click();
    await page.getByRole('button', { name: 'Start with' }).click();
    await app.send('Hello');
    await expect(app.chat).toContainText('From Bedrock.');
    expect(bedrock.requests.at(-1)).toMatchObject({ model: 'eu.anthropic.claude-sonnet-5-5', region: 'eu-west-1' });
    expect(JSON.stringify(app.savedSettings())).not.toContain('aws-secret');

    await app.quit();
    expect(await run(app, 'amazon-bedrock/eu.amazon.nova-pro-v1:0')).toBe('From Bedrock.\n');
  });

  test('Azure is set up with a deployment, and answers in muster run', async ({ launch }) => {
    await using azure = await startModelServer(() => 'From Azure.');
    const app = await launch({ env: NO_METADATA });
    const pane = await app.settings('Models');
    const { form, choose } = connectionForm(app);
    await choose('Provider', 'Azure OpenAI');
    await form.getByLabel('API key').fill('azure-key');
    await form.getByLabel('Endpoint').fill(azure.origin);
    await form.getByLabel('Deployments').fill('gpt-5.4=big');
    for (const box of await form.getByRole('checkbox', { name: 'unprotected' }).all()) await box.check();
    await app.button('Test and save').click();
    await expect(pane.getByRole('group', { name: 'Azure OpenAI' })).toBeVisible();
    expect(azure.requests).toMatchObject([{ model: 'big', headers: { 'api-key': 'azure-key' } }]);

    await app.quit();
    expect(await run(app, 'azure/gpt-5.4')).toBe('From Azure.\n');
  });

  test('Vertex AI is set up with a file of credentials, and answers in muster run', async ({ launch }) => {
    await using vertex = await startModelServer(() => 'From Vertex.');
    using tokens = await listen(
      createServer((_request, response) => {
        response
          .writeHead(200, { 'content-type': 'application/json' })
          .end('{"access_token":"ya29.granted","expires_in":3600}');
      }),
    );
    const app = await launch({ env: NO_METADATA });
    const [file, subject] = [join(app.home, '..', 'account.json'), join(app.home, '..', 'subject')];
    writeFileSync(subject, 'a-token');
    const account = {
      type: 'external_account',
      audience: '//iam.googleapis.com/projects/1/locations/global/workloadIdentityPools/pool/providers/here',
      subject_token_type: 'urn:ietf:params:oauth:token-type:jwt',
      token_url: `http://${tokens.host}/token`,
      credential_source: { file: subject },
    };
    writeFileSync(file, JSON.stringify(account));

    const pane = await app.settings('Models');
    const { form, choose } = connectionForm(app);
    await choose('Provider', 'Google Vertex AI');
    await choose('Sign in with', 'A service account');
    await app.stubFolderDialog(file);
    await app.button('Choose…').click();
    await expect(form.getByLabel('Key file')).toHaveValue(file);
    await form.getByLabel('Project id').fill('shed');
    await app.button('More options').click();
    await form.getByLabel('Server address').fill(vertex.origin);
    await app.button('Test and save').click();
    await expect(pane.getByRole('group', { name: 'Google Vertex AI' })).toContainText('account.json');
    expect(vertex.requests[0].headers.authorization).toBe('Bearer ya29.granted');

    await app.quit();
    expect(await run(app, 'google-vertex/gemini-3.8-flash', { GOOGLE_CLOUD_PROJECT: 'other' })).toBe('From Vertex.\n');
  });

  test("Bedrock answers for a profile of the AWS tools, and the request's signature holds behind a proxy", async ({
    prepare,
  }) => {
    await using bedrock = await startFakeBedrock();
    // Only this proxy can reach a host under `.invalid`.
    using proxy = await listen(createServer(relayTo(bedrock.origin)));
    const app = await prepare();
    const config = join(app.home, '..', 'aws-config');
    writeFileSync(
      config,
      '[profile work]\nregion = ap-south-1\naws_access_key_id = AKIAONE\naws_secret_access_key = aws-secret\n',
    );
    writeFileSync(join(app.home, 'settings.json'), '{}');
    const aws = {
      AWS_REGION: '',
      AWS_DEFAULT_REGION: '',
      AWS_CONFIG_FILE: config,
      AWS_SHARED_CREDENTIALS_FILE: config,
      AWS_ENDPOINT_URL_BEDROCK_RUNTIME: 'http://bedrock.invalid',
      http_proxy: `http://${proxy.host}`,
    };
    expect(await run(app, 'amazon-bedrock/amazon.nova-pro-v1:0', { ...aws, AWS_PROFILE: 'work' })).toBe(
      'From Bedrock.\n',
    );
    expect(bedrock.requests.at(-1)?.region).toBe('ap-south-1');
  });
});

test.describe('a server that settings, a conversation and an agent depend on', () => {
  const settings = { tiers: { low: 'local/small' } };

  /** Has a conversation use a model that the server does not list, and opens Settings at Models. */
  async function dependOnIt(app: App): Promise<Locator> {
    const { page } = app;
    mkdirSync(join(app.home, 'agent/agents'), { recursive: true });
    writeFileSync(join(app.home, 'agent/agents/sawyer.md'), '---\ndescription: Saws.\nmodel: local/small\n---\nSaw.\n');

    await page.getByRole('button', { name: 'Model:' }).click();
    await page.getByRole('combobox', { name: 'Search models' }).fill('unlisted:7b');
    await page.getByRole('option', { name: 'Use local/unlisted:7b' }).click();
    await app.send('Plan the shed');
    await expect(app.chat).toContainText('Hello.');
    return app.settings('Models');
  }

  test('has a form that Escape leaves, and that refuses a bad number', async ({ launch }) => {
    const app = await launch({ settings });
    const { page } = app;
    const pane = await dependOnIt(app);
    const form = pane.getByRole('form', { name: 'Edit local' });
    await app.button('Edit', pane).click();
    await page.keyboard.press('Escape');
    await expect(form).toBeHidden();

    await app.button('Edit', pane).click();
    await form.getByLabel('Name').fill('shed');
    await app.button('Add header', form).click();
    await form.getByRole('textbox', { name: 'Header' }).fill('x-gate-token');
    await form.getByLabel('Value').fill('Bearer ${GATE}');
    await expect(form.getByRole('checkbox', { name: 'Secret', exact: true })).not.toBeChecked();
    await form.getByLabel('Value').fill('open-sesame');
    await form.getByRole('checkbox', { name: 'Secret', exact: true }).check();
    await form.getByLabel('Requests at once').fill('two');
    await expect(form.getByRole('listitem')).toHaveText([/Default model/, /Low tier/, /Plan the shed/, /sawyer/]);
    await app.button('Test and save', form).click();
    await expect(form.getByRole('alert')).toContainText('Enter a whole number');
    await expectAccessible(app);
  });

  test('is renamed and moved, with a secret header, and what depends on it follows', async ({ launch }) => {
    await using moved = await startModelServer(({ model }) => `From ${model}.`);
    const app = await launch({ settings });
    const { page } = app;
    const pane = await dependOnIt(app);
    const form = pane.getByRole('form', { name: 'Edit local' });
    await app.button('Edit', pane).click();
    await form.getByLabel('Server address').fill(moved.url);
    await form.getByLabel('Name').fill('shed');
    await app.button('Add header', form).click();
    await form.getByRole('textbox', { name: 'Header' }).fill('x-gate-token');
    await form.getByLabel('Value').fill('open-sesame');
    await form.getByRole('checkbox', { name: 'Secret', exact: true }).check();
    await form.getByLabel('Requests at once').fill('2');
    await app.button('Test and save', form).click();
    const row = pane.getByRole('group', { name: 'shed' });
    await expect(form).toBeHidden();
    await app.button('Test', row).click();
    await expect(row.getByRole('status')).toHaveText('It works.');
    expect(app.savedSettings()).toMatchObject({
      providers: { shed: { baseUrl: moved.url, maxConcurrent: 2, headers: { 'x-gate-token': '${keychain}' } } },
      model: 'shed/scripted',
      tiers: { low: 'shed/small' },
    });

    await page.keyboard.press('Escape');
    await app.send('And now?');
    await expect(app.chat).toContainText('From unlisted:7b.');
    expect(moved.requests.at(-1)?.headers['x-gate-token']).toBe('open-sesame');

    // The secret goes to yet another address only if the user says so.
    await app.settings('Models');
    await app.button('Edit', row).click();
    const again = pane.getByRole('form', { name: 'Edit shed' });
    await again.getByLabel('Server address').fill('https://elsewhere.invalid/v1');
    await expect(again.getByRole('checkbox', { name: 'to the new address' })).not.toBeChecked();
  });

  test('names them before it is removed, and leaves them as they are', async ({ launch }) => {
    const app = await launch({ settings });
    const row = (await dependOnIt(app)).getByRole('group', { name: 'local' });
    await app.button('Remove', row).click();
    const question = app.page.getByRole('dialog', { name: 'Remove local?' });
    await expect(question.getByRole('listitem')).toHaveText([/Default model/, /Low tier/, /sawyer/, /Plan the shed/]);
    await expectAccessible(app);
    await app.button('Remove the provider').click();
    await expect(row).toBeHidden();
    expect(app.savedSettings()).toMatchObject({ providers: {}, model: 'local/scripted' });
  });
});
