import { expect, test } from 'vitest';
import { inputTokens } from '../../../e2e/model-server/respond';
import { gate, type ModelServer } from '../../../e2e/model-server/server';
import { NO_USAGE, type Usage } from '../../../src-shared/log/messages';
import { answered, modelsWith, setUp, user } from '../testing/harness';
import { asLlamaCpp, asLmStudio, asOllama, keptByOllama } from '../testing/local-servers';
import { serve } from '../testing/serve';

const MODEL = 'local/scripted';
const never = new AbortController().signal;
const tokens = (count: number): string => 'x'.repeat(count * 4);
const listing = (entry: object) => () => ({ object: 'list', data: [{ id: 'scripted', object: 'model', ...entry }] });

test.each<[string, (server: ModelServer) => unknown, object]>([
  ['Ollama', (server) => asOllama(server, 12_000, ['completion', 'vision']), { contextWindow: 12_000, images: true }],
  ['llama.cpp', (server) => asLlamaCpp(server, 12_000), { contextWindow: 12_000, images: false }],
  ['LM Studio', (server) => asLmStudio(server, 12_000), { contextWindow: 12_000, images: true }],
  ['vLLM', ({ paths }) => (paths['/v1/models'] = listing({ max_model_len: 12_000 })), { contextWindow: 12_000 }],
  ['a gateway', ({ paths }) => (paths['/v1/models'] = listing({ context_length: 12_000 })), { contextWindow: 12_000 }],
  [
    'LM Studio 0.3',
    ({ paths }) =>
      (paths['/api/v0/models'] = listing({
        type: 'llm',
        state: 'loaded',
        max_context_length: 131_072,
        loaded_context_length: 12_000,
      })),
    { contextWindow: 12_000 },
  ],
  [
    'an Ollama that gives only num_ctx',
    ({ paths }) =>
      Object.assign(paths, {
        '/api/ps': () => ({ models: [] }),
        '/api/show': () => ({ parameters: 'stop  "<end>"\nnum_ctx    12000' }),
      }),
    { contextWindow: 12_000 },
  ],
  ['a server that says nothing', () => {}, { contextWindow: 128_000 }],
])('asks %s for its sizes, with no request to the model', async (_, dress, info) => {
  const { server, models } = await setUp(() => 'Hi');
  dress(server);
  await models.learn(MODEL, never);
  expect(models.describe(MODEL)).toMatchObject(info);
  expect(server.requests).toEqual([]);
});

test.each([
  [32_768, 8192],
  [6000, 6000],
])('a context of %i in the settings gives %i on an Ollama that holds 8,192', async (contextWindow, used) => {
  const { server, models } = await setUp(() => 'Hi', { local: { models: { scripted: { contextWindow } } } });
  asOllama(server, 8192);
  await models.learn(MODEL, never);
  expect(models.describe(MODEL).contextWindow).toBe(used);
});

test('a fan-out shares one question, and an abort ends the wait for it', async () => {
  const { server, models } = await setUp(() => 'Hi');
  const ollama = asOllama(server, 8192);
  const [loading, loaded] = [gate(), gate()];
  const load = server.paths['/api/generate'];
  server.paths['/api/generate'] = () => (loading.open(), loaded.promise.then(load));
  const controller = new AbortController();
  const [stopped, ...others] = [controller.signal, never, never].map((signal) => models.learn(MODEL, signal));
  await loading.promise;
  controller.abort();
  await stopped;
  loaded.open();
  await Promise.all(others);
  await models.learn(MODEL, never);
  expect(ollama.loads).toBe(1);
});

test('a prompt that Ollama cannot hold is never sent, and is as soon as the cure is applied', async () => {
  const { server, models, step } = await setUp(() => 'Hi');
  const ollama = asOllama(server, 4096);
  await models.learn(MODEL, never);
  expect(await step({ system: tokens(5000) })).toMatchObject({
    overflow: false,
    problem: { message: expect.stringMatching(/context of 4,096 tokens.*about 5,0\d\d tokens.*OLLAMA_CONTEXT_LENGTH/) },
  });
  expect(server.requests).toEqual([]);
  ollama.contextWindow = 32_768;
  await models.learn(MODEL, never);
  expect((await step({ system: tokens(5000) })).reply.text).toBe('Hi');
});

test.each([
  ['numbers', '1729 '.repeat(1800)],
  ['Chinese', '请读这个文件'.repeat(1400)],
])('%s that look short and would not fit are an overflow before they are sent', async (_, text) => {
  const { server, models, step } = await setUp(() => 'Hi');
  asOllama(server, 8192);
  await models.learn(MODEL, never);
  expect(await step({ history: [user(text)] })).toMatchObject({ overflow: true });
  expect(server.requests).toEqual([]);
});

test('a context that the prompt nearly fills earns a warning with the cure', async () => {
  const { server, models, seen, step } = await setUp(() => 'Hi');
  asOllama(server, 4096);
  await models.learn(MODEL, never);
  const request = { system: tokens(3000), urgent: true };
  const { reply } = await step(request);
  await step({ ...request, history: [user('Hello'), ...answered(reply), user('More')] });
  expect(seen.warnings).toEqual([
    { message: expect.stringMatching(/keep little.*OLLAMA_CONTEXT_LENGTH/), fix: 'models' },
  ]);
});

test.each<[string, number, (server: ModelServer) => unknown, (server: ModelServer) => unknown]>([
  [
    'an Ollama that was restarted with less',
    10_000,
    (server) => asOllama(server, 65_536),
    (server) => asOllama(server, 10_000),
  ],
  [
    'an LM Studio that had not loaded the model',
    10_000,
    (server) => asLmStudio(server),
    (server) => asLmStudio(server, 10_000),
  ],
  ['a server that cannot be asked', 16_384, () => {}, () => {}],
])('the reply of %s to part of a request is charged for, and not kept', async (_, size, before, after) => {
  const { server, models, step } = await setUp((request) => ({
    text: 'What task?',
    usage: keptByOllama(request, size).usage,
  }));
  const earlier = answered((await step()).reply);
  before(server);
  await models.learn(MODEL, never);
  after(server);
  const charged: Usage[] = [];
  const history = [user(tokens(9000)), ...earlier, user(tokens(9000))];
  expect(await step({ history, onCharge: (usage) => charged.push(usage) })).toMatchObject({
    overflow: true,
    reply: { text: '', usage: NO_USAGE },
  });
  expect(charged).toMatchObject([{ outputTokens: 5 }]);
  expect(models.describe(MODEL).contextWindow).toBe(size);
});

test('a server that leaves its cache out of the count is not taken to have dropped anything', async () => {
  const counts = [20_000, 1500];
  const { seen, step } = await setUp(() => ({ text: 'Hi', usage: { input: counts.shift()!, output: 1 } }));
  await step({ system: tokens(20_000) });
  expect((await step({ system: tokens(20_000), history: [user(tokens(1500))] })).reply.text).toBe('Hi');
  expect(seen.warnings).toEqual([]);
});

test("the user's own figure for a server that cannot be asked keeps a doubtful reply, with a warning", async () => {
  const local = { models: { scripted: { contextWindow: 100_000 } } };
  const { seen, step } = await setUp(() => ({ text: 'Hi', usage: { input: 2000, output: 1 } }), { local });
  expect((await step({ history: [user(tokens(20_000))] })).reply.text).toBe('Hi');
  expect(seen.warnings).toEqual([{ message: expect.stringContaining('read only 2,000 tokens'), fix: 'models' }]);
});

test('a model that Ollama lists without tools is never sent them', async () => {
  const { server, models, seen, step } = await setUp(() => 'Hi');
  asOllama(server, 32_768, ['completion']);
  await models.learn(MODEL, never);
  await step();
  expect(server.requests.map(({ tools }) => tools)).toEqual([[]]);
  expect(seen.warnings).toEqual([{ message: expect.stringContaining('It can chat'), fix: 'models' }]);
});

test('a tokenizer that splits finely is measured, so that a later request is not sent to be cut', async () => {
  const { server, models, step } = await setUp((request) => ({
    text: 'Hi',
    usage: { input: inputTokens(request) * 2, output: 1 },
  }));
  asOllama(server, 8192);
  await models.learn(MODEL, never);
  const task = user(tokens(2000));
  const { reply } = await step({ history: [task] });
  expect(await step({ history: [task, ...answered(reply), user(tokens(2500))] })).toMatchObject({ overflow: true });
  expect(server.requests).toHaveLength(1);
});

test("llama.cpp's router is made to load a model, so that it can give its size", async () => {
  let isLoaded = false;
  const origin = await serve((request, response) => {
    const { pathname, searchParams } = new URL(request.url ?? '', 'http://127.0.0.1');
    if (pathname === '/v1/models') return response.end('{"data":[{"id":"scripted","owned_by":"llamacpp"}]}');
    if (pathname !== '/props') return response.writeHead(404).end();
    isLoaded ||= searchParams.get('autoload') !== 'false';
    return isLoaded
      ? response.end('{"default_generation_settings":{"n_ctx":16384},"total_slots":4}')
      : response.writeHead(400).end('{"error":{"code":400,"message":"model is not loaded"}}');
  });
  const models = modelsWith({ providers: { local: { kind: 'openai-compatible', baseUrl: `${origin}/v1` } } });
  await models.learn(MODEL, never);
  expect(models.describe(MODEL).contextWindow).toBe(16_384);
});

test('a path that streams without end does not hold up the first message', async () => {
  const origin = await serve((request, response) => {
    if (request.url === '/v1/models') return response.end('{"data":[{"id":"scripted","context_length":9000}]}');
    const pings = setInterval(() => response.write(': ping\n\n'), 200);
    return response.on('close', () => clearInterval(pings));
  });
  const models = modelsWith({ providers: { local: { kind: 'openai-compatible', baseUrl: `${origin}/v1` } } });
  await models.learn(MODEL, never);
  expect(models.describe(MODEL).contextWindow).toBe(9000);
});
