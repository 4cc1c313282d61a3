import { expect, test } from 'vitest';
import { startModelServer } from '../../../e2e/model-server/server';
import { cloudModels } from '../testing/clouds';
import { answered, KEY, requestWith, user } from '../testing/harness';
import { serve } from '../testing/serve';
import { azureAddress } from './azure';

const model = 'azure/gpt-5.4';

test("a resource's name and a key are enough, and a request names the model's deployment", async () => {
  await using server = await startModelServer(({ step }) =>
    step ? 'Done.' : { thinking: 'Hm.', calls: [{ name: 'glob', args: {} }] },
  );
  const env = {
    AZURE_OPENAI_API_KEY: KEY,
    AZURE_OPENAI_RESOURCE_NAME: 'shed',
    AZURE_OPENAI_API_VERSION: '2024-10-21',
    AZURE_OPENAI_DEPLOYMENT_NAME_MAP: 'gpt-5.4=big, deepseek-v4-pro=deep',
  };
  const models = cloudModels({ env, hosts: { 'shed.openai.azure.com': server.origin } });
  const { reply } = await models.step(requestWith({ model }));
  expect((await models.step(requestWith({ model, history: [user('Hello'), ...answered(reply)] }))).reply.text).toBe(
    'Done.',
  );
  await models.step(requestWith({ model: 'azure/deepseek-v4-pro' }));
  expect(models.urls.slice(1)).toEqual([
    'https://shed.openai.azure.com/openai/v1/responses?api-version=v1',
    'https://shed.openai.azure.com/openai/v1/chat/completions',
  ]);
  expect(server.requests.map(({ model: sent, headers }) => [sent, headers['api-key'], headers.authorization])).toEqual(
    ['big', 'big', 'deep'].map((name) => [name, KEY, undefined]),
  );
  expect((await models.list()).map(({ ref }) => ref).toSorted()).toEqual(['azure/deepseek-v4-pro', model]);
});

test("a second resource gets neither the first one's key nor its address", async () => {
  await using server = await startModelServer(() => 'Hi');
  const env = { AZURE_OPENAI_API_KEY: KEY, AZURE_OPENAI_BASE_URL: 'https://first.openai.azure.com' };
  const providers = { second: { kind: 'azure', baseUrl: server.origin } };
  expect(() => cloudModels({ env, providers }).describe('second/m')).toThrow('second has no API key');
  await cloudModels({ env, providers, saved: { second: 'its-own' } }).step(requestWith({ model: 'second/m' }));
  expect(server.requests).toMatchObject([{ model: 'm', headers: { 'api-key': 'its-own' } }]);
});

test('a token in a header serves in place of a key', async () => {
  await using server = await startModelServer(() => 'Hi', { key: 'entra-token' });
  const providers = { azure: { kind: 'azure', baseUrl: server.origin, headers: { Authorization: 'Bearer ${ENTRA}' } } };
  expect(
    (await cloudModels({ providers, env: { ENTRA: 'entra-token' } }).step(requestWith({ model }))).reply.text,
  ).toBe('Hi');
  expect(server.requests[0].headers['api-key']).toBeUndefined();
});

test.each([
  'shed',
  'https://shed.openai.azure.com/',
  'https://shed.openai.azure.com/openai/deployments/gpt-4o/chat/completions?api-version=2025-01-01-preview',
])('%s is taken as the resource', (given) => {
  expect(azureAddress(given)).toBe('https://shed.openai.azure.com/openai/v1');
});

test.each([
  [
    404,
    'DeploymentNotFound',
    'The API deployment for this resource does not exist.',
    /no deployment "big".*Enter your deployments/,
  ],
  [
    401,
    '401',
    'Access denied due to invalid subscription key or wrong API endpoint.',
    /rejected the API key.*same resource/,
  ],
])('HTTP %i names its cure', async (status, code, message, expected) => {
  const baseUrl = await serve((_request, response) =>
    response.writeHead(status).end(JSON.stringify({ error: { code, message } })),
  );
  const providers = { azure: { kind: 'azure', baseUrl, deployments: { 'gpt-5.4': 'big' } } };
  expect(
    (await cloudModels({ providers, saved: { azure: KEY } }).step(requestWith({ model }))).problem?.message,
  ).toMatch(expected);
});

test('a key with no endpoint offers nothing, and says what is missing', async () => {
  const models = cloudModels({ env: { AZURE_OPENAI_API_KEY: KEY } });
  expect(await models.list()).toEqual([]);
  expect(() => models.describe(model)).toThrow(/has no address.*AZURE_OPENAI_ENDPOINT/);
});

test.each([
  [{ 'retry-after': '60', 'x-ratelimit-limit-tokens': '50000' }, 12_500],
  [{ 'retry-after': '86400' }, 4096],
])("an allowance above the deployment's minute is lowered, given %j", async (headers, lowered) => {
  const error = `Requests to the Responses Operation under Azure OpenAI API have exceeded token rate limit of your current OpenAI S0 pricing tier. Please retry after ${headers['retry-after']} seconds.`;
  await using server = await startModelServer(({ body }) =>
    body.max_output_tokens > 50_000 ? { status: 429, error, headers } : 'Hi',
  );
  const models = cloudModels({ env: { AZURE_OPENAI_API_KEY: KEY, AZURE_OPENAI_ENDPOINT: server.origin } });
  expect((await models.step(requestWith({ model }))).reply.text).toBe('Hi');
  expect(server.requests.map(({ body }) => body.max_output_tokens)).toEqual([64_000, lowered]);

  server.script = () => ({ status: 429, error, headers: { 'retry-after': '86400' } });
  expect((await models.step(requestWith({ model }))).problem?.message).toContain("Raise the deployment's tokens");
});
