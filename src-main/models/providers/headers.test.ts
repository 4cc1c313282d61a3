import { expect, test } from 'vitest';
import { startModelServer } from '../../../e2e/model-server/server';
import { cloudModels } from '../testing/clouds';
import { KEY, requestWith } from '../testing/harness';
import { SERVICES } from './services';

const kind = 'openai-compatible';

test("a provider's headers are filled from the keychain and the environment, and reach no other", async () => {
  await using server = await startModelServer(() => 'Hi');
  const headers = { 'x-team': 'shed', 'X-Secret': '${keychain}', Authorization: 'Token ${GATE}' };
  const models = cloudModels({
    providers: { gateway: { kind, baseUrl: server.url, headers }, other: { kind, baseUrl: server.url } },
    env: { GATE: 'from-a-variable' },
    saved: { 'header:gateway:x-secret': 'from-the-keychain' },
  });
  for (const model of ['gateway/m', 'other/m']) await models.step(requestWith({ model }));
  const [own, other] = server.requests.map((request) => request.headers);
  expect(own).toMatchObject({
    'x-team': 'shed',
    'x-secret': 'from-the-keychain',
    authorization: 'Token from-a-variable',
  });
  expect(JSON.stringify(other)).not.toMatch(/shed|from-/);
  expect(models.keyVariables()).toContain('GATE');

  server.script = (request) => ({ status: 400, error: `Bad: ${String(request.headers['x-secret'])}` });
  expect((await models.step(requestWith({ model: 'gateway/m' }))).problem?.message).toContain('Bad: [secret]');
});

test.each([
  [{ 'x-key': '${keychain}' }, 'no saved value for its header x-key'],
  [{ 'x-key': '${env:UNSET}' }, 'needs the variable UNSET'],
  [{ 'x team': 'a' }, 'no spaces'],
  [{ 'x-team': 'a\r\nx-other: b' }, 'line break'],
  [{ Host: 'elsewhere' }, 'Muster sets itself'],
])('%j stops that provider with its cause, and no other', (headers, message) => {
  const baseUrl = 'http://127.0.0.1:1/v1';
  const models = cloudModels({ providers: { bad: { kind, baseUrl, headers }, good: { kind, baseUrl } } });
  expect(() => models.describe('bad/m')).toThrow(message);
  expect(models.describe('good/m').ref).toBe('good/m');
});

test("a vendor's variable of headers reaches that vendor alone", async () => {
  await using server = await startModelServer(() => 'Hi');
  const kinds = {
    anthropic: 'anthropic',
    openai: 'openai',
    minimax: 'minimax',
    groq: 'groq',
    relay: 'anthropic',
    azure: 'azure',
    kind,
  };
  const models = cloudModels({
    providers: Object.fromEntries(Object.entries(kinds).map(([id, each]) => [id, { kind: each, baseUrl: server.url }])),
    saved: Object.fromEntries(Object.keys(kinds).map((id) => [id, KEY])),
    env: { ANTHROPIC_CUSTOM_HEADERS: 'X-Of-Anthropic: a:1\r\nx-more: 2', OPENAI_CUSTOM_HEADERS: 'x-of-openai: b' },
  });
  for (const id of Object.keys(kinds)) await models.step(requestWith({ model: `${id}/m` }));
  const sent = server.requests.map(({ headers }) =>
    Object.keys(headers)
      .filter((name) => /^x-(of|more)/.test(name))
      .toSorted(),
  );
  expect(sent).toEqual([['x-more', 'x-of-anthropic'], ['x-of-openai'], [], [], [], [], []]);
});

test("OpenCode Go gets a session's id over each of its APIs, the same at each step", async () => {
  await using server = await startModelServer(() => 'Hi');
  const providers = {
    'opencode-go': { kind: 'opencode-go', baseUrl: server.url },
    other: { kind, baseUrl: server.url },
  };
  const models = cloudModels({ providers, env: { OPENCODE_API_KEY: KEY } });
  const ids = [...new Map(Object.values(SERVICES['opencode-go'].models).map(({ api, id }) => [api, id])).values()];
  for (const model of [...ids.map((id) => `opencode-go/${id}`), 'other/m']) await models.step(requestWith({ model }));
  const sessions = server.requests.map(({ headers }) => headers['x-opencode-session']);
  expect(sessions[0]).toMatch(/^\w{16,}/);
  expect(sessions).toEqual([...ids.map(() => sessions[0]), undefined]);
});

test("Anthropic's identity-linked key says which header it lacks, and works with it", async () => {
  const error =
    'anthropic-workspace-id is required when authenticating with an identity-linked API key; send the id of the workspace this request acts in.';
  await using server = await startModelServer(({ headers }) =>
    headers['anthropic-workspace-id'] ? 'OK' : { status: 400, error },
  );
  const tried = (headers: object) =>
    cloudModels({ providers: { anthropic: { kind: 'anthropic', baseUrl: server.url, headers } } }).test(
      'anthropic',
      KEY,
    );
  await expect(tried({})).rejects.toThrow('Add the header anthropic-workspace-id');
  expect(await tried({ 'anthropic-workspace-id': 'wrkspc_1' })).toEqual({ suggested: 'anthropic/claude-sonnet-5-5' });
});

test('a secret header is also removed from an error inside a stream, and so is a key written as a header', async () => {
  await using server = await startModelServer(({ headers }) => ({
    error: `Bad: ${String(headers['x-secret'])}, ${headers.authorization}`,
  }));
  const headers = { 'x-secret': '${keychain}', Authorization: 'Bearer in-the-settings' };
  const models = cloudModels({
    providers: { gateway: { kind, baseUrl: server.url, headers } },
    saved: { 'header:gateway:x-secret': 'from-the-keychain' },
  });
  const { problem } = await models.step(requestWith({ model: 'gateway/m' }));
  expect(problem?.message).toContain('Bad: [secret], Bearer [secret]');
});
