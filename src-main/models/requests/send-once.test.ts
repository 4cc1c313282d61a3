import { describe, expect, test } from 'vitest';
import { gate } from '../../../e2e/model-server/server';
import { roomFor } from '../../loop/context';
import { answered, KEY, MODELS, setUp, user } from '../testing/harness';

const calls = [
  { name: 'glob', args: { pattern: '*.ts' } },
  { name: 'glob', args: { pattern: 'ü "quoted"\n' } },
];

describe.each(MODELS)('%s', (model) => {
  test('streams reasoning, text and calls, and takes their results', async () => {
    const { server, seen, step } = await setUp(({ step }) =>
      step === 0 ? { thinking: 'Two searches will do.', text: 'Looking for the files.', calls } : 'Found them.',
    );
    const first = await step({ model });
    expect(first).toMatchObject({
      problem: null,
      reply: {
        text: 'Looking for the files.',
        thinking: 'Two searches will do.',
        toolCalls: calls,
        stop: 'end',
        model,
      },
    });
    expect(seen).toMatchObject({ text: 'Looking for the files.', thinking: 'Two searches will do.' });

    const second = await step({ model, history: [user('Hello'), ...answered(first.reply, 'a.ts')] });
    expect(second.reply).toMatchObject({ text: 'Found them.', toolCalls: [] });
    expect(server.requests[1]).toMatchObject({ system: 'Be brief.', tools: ['glob'], results: ['a.ts', 'a.ts'] });
    expect(JSON.stringify([first, second])).not.toContain(KEY);
  });

  test('counts cached tokens as input', async () => {
    const { step } = await setUp(() => ({ text: 'Hi', usage: { input: 900, output: 70, cached: 600 } }));
    expect((await step({ model })).reply.usage).toMatchObject({ inputTokens: 900, outputTokens: 70 });
  });

  test('estimates the tokens that the server does not count', async () => {
    const { step } = await setUp(() => ({ text: 'x'.repeat(400), usage: null }));
    const { usage } = (await step({ model, system: '', tools: [], history: [user('y'.repeat(798))] })).reply;
    expect(usage).toMatchObject({ inputTokens: 200, outputTokens: 100 });
  });

  test('an abort closes the connection, keeps the text and counts it', async () => {
    const text = 'x'.repeat(400);
    const { server, step } = await setUp(() => ({ text, calls, hold: gate().promise }));
    const controller = new AbortController();
    let streamed = '';
    const { reply, problem } = await step({
      model,
      signal: controller.signal,
      onDelta: (_, delta) => (streamed += delta) === text && controller.abort(),
    });
    await server.requests[0].closed;
    expect(problem).toBeNull();
    expect(reply).toMatchObject({ stop: 'aborted', text, toolCalls: [] });
    expect(reply.usage.inputTokens).toBeGreaterThan(0);
    expect(reply.usage.outputTokens).toBeGreaterThanOrEqual(100);
    expect(server.requests).toHaveLength(1);
  });

  test('marks a call whose arguments are malformed, and replays it', async () => {
    const { step } = await setUp(() => ({ calls: [{ name: 'glob', args: '{"pattern": oops}' }, calls[0]] }));
    const { reply } = await step({ model });
    expect(reply.toolCalls).toEqual([
      { id: expect.any(String), name: 'glob', args: {}, argsError: expect.any(String) },
      { id: expect.any(String), ...calls[0] },
    ]);
    expect((await step({ model, history: [user('Hello'), ...answered(reply)] })).problem).toBeNull();
  });

  test('marks the call that the token limit cut, even when it parses', async () => {
    const { step } = await setUp(() => ({ calls, finish: 'length' }));
    expect((await step({ model })).reply).toMatchObject({
      stop: 'length',
      toolCalls: [calls[0], { args: {}, argsError: expect.stringContaining('token limit') }],
    });
  });
});

test('prices fresh, cached and written tokens from the catalogue', async () => {
  const { step } = await setUp(() => ({ text: 'Hi', usage: { input: 3000, output: 100, cached: 2000 } }));
  const { reply } = await step({ model: 'anthropic/claude-sonnet-5-5' });
  expect(reply.usage.costUsd).toBeCloseTo((1000 * 2 + 2000 * 0.1 + 100 * 10) / 1e6, 9);
});

test('prices a model from the settings, estimated tokens too, and leaves an unknown price null', async () => {
  const local = { models: { priced: { inputPrice: 1, outputPrice: 5 } } };
  const { step } = await setUp(() => ({ text: 'x'.repeat(400), usage: null }), { local });
  const request = { system: '', tools: [], history: [user('y'.repeat(798))] };
  expect((await step({ ...request, model: 'local/priced' })).reply.usage.costUsd).toBeCloseTo(700 / 1e6, 9);
  for (const model of ['local/scripted', 'anthropic/not-listed', 'openrouter/openrouter/auto']) {
    expect((await step({ ...request, model })).reply).toMatchObject({ stop: 'end', usage: { costUsd: null } });
  }
});

test('asks for the shared prefix to be cached', async () => {
  const { server, step } = await setUp(() => 'Hi');
  await step({ model: 'anthropic/claude-sonnet-5-5' });
  expect(server.requests[0].body.system.at(-1).cache_control).toEqual({ type: 'ephemeral' });

  await step({ model: 'openai/gpt-6.2-sol', history: [user('One')] });
  await step({ model: 'openai/gpt-6.2-sol', history: [user('Two')] });
  await step({ model: 'openai/gpt-6.2-sol', system: 'Another agent.' });
  const [one, two, other] = server.requests.slice(1).map(({ body }) => body.prompt_cache_key);
  expect(one).toBe(two);
  expect(one).not.toBe(other);
});

test('passes on the level of thinking', async () => {
  const { server, step } = await setUp(() => 'Hi', { local: { models: { deep: { reasoning: true } } } });
  await step({ model: 'local/deep', thinking: 'high' });
  await step({ model: 'local/deep', thinking: 'off' });
  await step({ model: 'local/scripted', thinking: 'high' });
  expect(server.requests.map(({ body }) => body.reasoning_effort)).toEqual(['high', undefined, undefined]);
});

test('leaves a small context room to reply, and sets no limit that it does not know', async () => {
  const local = { models: { small: { contextWindow: 8000, maxTokens: 2000 } } };
  const { server, step } = await setUp(() => 'Hi', { local });
  for (const length of [19_498, 23_000]) {
    await step({ model: 'local/small', system: '', tools: [], history: [user('x'.repeat(length))] });
  }
  await step();
  expect(server.requests.map(({ body }) => body.max_tokens)).toEqual([1500, 1024, undefined]);
});

test('the longest history that is not compacted leaves the reply all that was set aside for it', async () => {
  const local = { models: { large: { contextWindow: 200_000, maxTokens: 64_000 } } };
  const { server, step } = await setUp(() => 'Hi', { local });
  const setup = { system: '', tools: [] };
  await step({ ...setup, model: 'local/large', history: [user('x'.repeat(roomFor(setup, 200_000)))] });
  expect(server.requests[0].body.max_tokens).toBe(16_000);
});

test.each([
  [4096, 40_000, 1],
  [2900, 40_000, 1],
  [8192, 80_000, 1],
  [9000, 40_000, 0],
  [4096, 16_000, 0],
])('a server that reads %i tokens of %i characters earns %i warning', async (input, chars, count) => {
  const { seen, step } = await setUp(() => ({ text: 'Hi', usage: { input, output: 1 } }));
  await step({ history: [user('x'.repeat(chars))] });
  await step({ history: [user('x'.repeat(chars))] });
  const warning = { message: expect.stringContaining('OLLAMA_CONTEXT_LENGTH'), fix: 'models' };
  expect(seen.warnings).toEqual(Array.from({ length: count }, () => warning));
});
