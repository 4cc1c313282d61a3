import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { startModelServer } from '../../e2e/model-server/server';
import { KEY, MODELS, modelsWith, requestWith, setUp } from './testing/harness';

const local = { kind: 'openai-compatible', baseUrl: 'http://127.0.0.1:8080/v1' };

describe('keys', () => {
  test('a saved key comes before the environment, and neither is in what the window is told', () => {
    const env = { ANTHROPIC_API_KEY: KEY, GOOGLE_API_KEY: KEY, OPENAI_API_KEY: ' ' };
    const providers = modelsWith({ providers: { local } }, env, { anthropic: KEY }).providers();
    expect([...providers.slice(0, 4), providers.at(-1)]).toMatchObject([
      { id: 'anthropic', key: 'keychain', ready: true, custom: false },
      { id: 'openai', key: 'none', keyVariable: 'OPENAI_API_KEY', ready: false },
      { id: 'google', key: 'environment', keyVariable: 'GOOGLE_API_KEY', ready: true },
      { id: 'openrouter', ready: false },
      { id: 'local', key: 'none', keyVariable: null, ready: true, custom: true },
    ]);
    expect(JSON.stringify(providers)).not.toContain(KEY);
  });

  test("a vendor's key goes to no other provider that speaks its format", async () => {
    await using server = await startModelServer(() => 'Hi');
    const names = modelsWith({}).keyVariables();
    const env = Object.fromEntries([...names, 'OPENAI_ORG_ID'].map((name) => [name, KEY]));
    for (const name of Object.keys(env)) vi.stubEnv(name, KEY);
    onTestFinished(() => void vi.unstubAllEnvs());
    for (const kind of ['openai-compatible', 'anthropic', 'openai', 'google', 'openrouter']) {
      const models = modelsWith({ providers: { other: { kind, baseUrl: server.url } } }, env);
      expect((await models.step(requestWith({ model: 'other/m' }))).reply.text).toBe('Hi');
    }
    expect(JSON.stringify(server.requests.map(({ headers }) => headers))).not.toMatch(/sk-/);
  });

  test('a provider reads the variable that its settings name, which terminals must not see', async () => {
    await using server = await startModelServer(() => 'Hi', { key: KEY });
    const providers = { local: { ...local, baseUrl: `${server.url}/`, apiKeyEnv: 'MY_KEY' } };
    const models = modelsWith({ providers }, { MY_KEY: `${KEY}\n` });
    expect((await models.step(requestWith({}))).reply.text).toBe('Hi');
    expect(models.keyVariables()).toEqual(expect.arrayContaining(['MY_KEY', 'ANTHROPIC_API_KEY', 'GEMINI_API_KEY']));
  });

  test.each(['local', 'anthropic', 'openai', 'google', 'openrouter'])('a key for %s can be tested', async (id) => {
    const { models } = await setUp(() => 'Hi', { models: ['embed-small', 'qwen'] });
    const { suggested } = await models.test(id);
    expect(suggested).toMatch(id === 'local' ? /^local\/qwen$/ : new RegExp(`^${id}/`));
    await expect(models.test(id, 'sk-wrong')).rejects.toMatchObject({
      message: expect.stringMatching(/^\w+ rejected the API key\. Enter a valid one in Settings → Models\.$/),
      fix: 'models',
    });
    await expect(models.test(id, 'sk-two\nlines')).rejects.toThrow(/^The API key for \w+ holds a line break/);
  });
});

test.each([
  ['local/m', /LOCAL_KEY/],
  ['nowhere/m', /no provider "nowhere"/],
  ['constructor/m', /no provider "constructor"/],
  ['bare', /PROVIDER\/ID/],
])('%s is refused with its cure', async (model, message) => {
  const models = modelsWith({ providers: { local: { ...local, apiKeyEnv: 'LOCAL_KEY' } } });
  expect(() => models.describe(model)).toThrow(message);
  expect(await models.step(requestWith({ model }))).toMatchObject({
    reply: { stop: 'error' },
    problem: { message: expect.stringMatching(message), fix: 'models' },
  });
});

test('lists the catalogue and what servers offer, without a server that is down', async () => {
  await using up = await startModelServer(() => 'Hi', { models: ['org/qwen'] });
  const down = await startModelServer(() => 'Hi');
  await down.close();
  const providers = { up: { ...local, baseUrl: up.url }, down: { ...local, baseUrl: down.url } };
  const models = modelsWith({ providers }, { ANTHROPIC_API_KEY: KEY });
  const listed = await models.list();
  expect(new Set(listed.map(({ ref }) => ref.split('/')[0]))).toEqual(new Set(['anthropic', 'up']));
  expect(listed).toContainEqual(expect.objectContaining({ ref: 'up/org/qwen', price: null }));
  expect(models.resolve(['org/qwen'], 'anthropic/m').model).toBe('up/org/qwen');
  await expect(models.test('down')).rejects.toThrow(/Could not reach down/);
});

test('falls back to the first provider that has a key', () => {
  expect(modelsWith({ providers: { local } }).fallback()).toBeNull();
  expect(modelsWith({}, { GEMINI_API_KEY: KEY, OPENROUTER_API_KEY: KEY }).fallback()).toMatch(/^google\//);
});

test('every tier of every vendor is in the catalogue, in order of price', async () => {
  const { models } = await setUp(() => 'Hi');
  for (const model of MODELS.slice(1)) {
    const prices = ['low', 'med', 'high'].map((tier) => models.describe(models.resolve([tier], model).model).price!);
    expect(prices[0].output).toBeLessThan(prices[1].output);
    expect(prices[1].output).toBeLessThan(prices[2].output);
  }
});

describe('resolve', () => {
  const env = { ANTHROPIC_API_KEY: KEY, OPENROUTER_API_KEY: KEY };
  const models = modelsWith({ providers: { local }, tiers: { high: 'local/big' } }, env);

  test.each([
    [[], 'local/m', 'local/m'],
    [['inherit'], 'local/m', 'local/m'],
    [['m'], 'local/m', 'local/m'],
    [['low'], 'anthropic/m', 'anthropic/claude-haiku-5-5'],
    [['high'], 'anthropic/m', 'local/big'],
    [['Sonnet'], 'openrouter/m', 'openrouter/anthropic/claude-sonnet-5.5'],
    [['opus'], 'local/m', 'local/big'],
    [['claude-opus-5'], 'local/m', 'anthropic/claude-opus-5'],
    [['local/org/name:7b'], 'anthropic/m', 'local/org/name:7b'],
    [['openai/gpt-5'], 'openrouter/m', 'openrouter/openai/gpt-5'],
    [['nowhere/m', 'local/next'], 'local/m', 'local/next'],
  ])('%j beside %s is %s', (wanted, inherited, model) => {
    expect(models.resolve(wanted, inherited)).toEqual({ model, note: null });
  });

  test.each(['sonnet', 'low', 'openai/unlisted', 'constructor'])('%s beside a local model falls back', (name) => {
    expect(models.resolve([name], 'local/m')).toEqual({ model: 'local/m', note: expect.stringContaining(`"${name}"`) });
  });
});

test('no timer outlives a step, however it ends', async () => {
  const { server, step } = await setUp(() => 'Hi');
  const timers = () => process.getActiveResourcesInfo().filter((name) => name === 'Timeout').length;
  for (const model of MODELS) await step({ model });
  const before = timers();
  for (const answer of ['Hi', { status: 400 }, { status: 429, headers: { 'retry-after': '200' } }]) {
    server.script = () => answer;
    for (const model of MODELS.slice(0, 5)) {
      const controller = new AbortController();
      await step({ model, signal: controller.signal, onRetry: () => setImmediate(() => controller.abort()) });
    }
  }
  // The test runner keeps a timer or two of its own; a leak would leave at least five.
  expect(timers() - before).toBeLessThan(3);
});
