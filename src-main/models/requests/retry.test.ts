import { describe, expect, test } from 'vitest';
import { type Answer, gate } from '../../../e2e/model-server/server';
import { KEY, MODELS, setUp, user } from '../testing/harness';

const calls = [{ name: 'glob', args: { pattern: 'src/**/*.ts' } }];

describe.each(MODELS)('%s', (model) => {
  test.each<[string, Answer]>([
    ['a stream cut in the arguments', { text: 'So far', calls, cut: true }],
    ['an error under HTTP 200', { text: 'So far', calls, error: 'Overloaded' }],
  ])('%s gives no call, a bounded retry and then an error', async (_, answer) => {
    const { server, seen, step } = await setUp(() => answer);
    expect(await step({ model })).toMatchObject({
      reply: { stop: 'error', toolCalls: [] },
      problem: { message: expect.stringContaining('broke off'), fix: 'models' },
    });
    expect(server.requests).toHaveLength(5);
    expect(seen.retries.map(({ attempt }) => attempt)).toEqual([1, 2, 3, 4]);
  });

  test.each<[RegExp, Answer]>([
    [/rejected the API key\. Enter/, { status: 401, error: `Incorrect API key: ${KEY}` }],
    [/rejected the API key\. Enter/, { status: 400, error: 'API key not valid. Please pass a valid API key.' }],
    [/has no model ".+".*Choose another/, { status: 404, error: 'model: nope' }],
    [/no credit left.*Add credit/, { status: 402 }],
    [/no credit left/, { status: 400, error: 'Your credit balance is too low.' }],
    [/no credit left/, { status: 429, error: 'insufficient_quota' }],
    [/denied access \(Not for \[key\]\)/, { status: 403, error: `Not for ${KEY}` }],
    [/HTTP 400 \(Bad schema\)/, { status: 400, error: 'Bad schema.' }],
    [/no more requests for 60 minutes/, { status: 429, headers: { 'retry-after': '3600' } }],
    [/no model API at .*Check its address/, { status: 307, headers: { location: '/v1/elsewhere' } }],
  ])('says %s at once', async (message, answer) => {
    const { server, step } = await setUp(() => answer);
    const result = await step({ model });
    expect(result).toMatchObject({ problem: { message: expect.stringMatching(message), fix: 'models' } });
    expect(result).toMatchObject({ overflow: false, reply: { stop: 'error', usage: { inputTokens: 0 } } });
    expect(JSON.stringify(result)).not.toContain(KEY);
    expect(server.requests).toHaveLength(1);
  });

  test('says in a field that the provider lacks the model', async () => {
    const lacking = await setUp(() => ({ status: 404, error: 'model: nope' }));
    expect((await lacking.step({ model })).problem.code).toBe('no_such_model');
    const denying = await setUp(() => ({ status: 403 }));
    expect((await denying.step({ model })).problem.code).toBeUndefined();
  });

  test('reports a request that is too long as an overflow', async () => {
    const { server, step } = await setUp(() => 'Hi', { contextWindow: 500 });
    expect(await step({ model, history: [user('x'.repeat(4000))] })).toMatchObject({ overflow: true });
    expect(server.rejected).toHaveLength(1);
  });

  test('names a server that is down', async () => {
    const { server, seen, step } = await setUp(() => 'Hi');
    await server.close();
    expect((await step({ model })).problem?.message).toMatch(/Could not reach .+ at http:.+ECONNREFUSED.+is running/);
    expect(seen.retries).toHaveLength(2);
  });
});

test('learns the size of a context from a refusal', async () => {
  const { models, step } = await setUp(() => 'Hi', { contextWindow: 500 });
  await step({ history: [user('x'.repeat(4000))] });
  expect(models.describe('local/scripted').contextWindow).toBe(500);
});

test('a retry that succeeds gives only its own text, and the cost of each try once', async () => {
  const local = { models: { scripted: { inputPrice: 0, outputPrice: 1_000_000 } } };
  const answers: Answer[] = [
    { status: 500 },
    { text: 'x'.repeat(40), error: 'Overloaded' },
    { text: 'Whole', usage: { input: 50, output: 3 } },
  ];
  const { seen, step } = await setUp(() => answers.shift()!, { local });
  const charged: unknown[] = [];
  expect(await step({ onCharge: ({ costUsd }) => charged.push(costUsd) })).toMatchObject({
    problem: null,
    reply: { text: 'Whole', usage: { inputTokens: 50, outputTokens: 3, costUsd: 3 } },
  });
  expect(charged).toEqual([null, 10]);
  expect(seen.retries[0].reason).toBe('local failed with HTTP 500 (HTTP 500)');
});

test('a filtered reply is not asked for again', async () => {
  const { server, step } = await setUp(() => ({ finish: 'content_filter' }));
  expect((await step()).problem?.message).toContain('declined to answer');
  expect(server.requests).toHaveLength(1);
});

test('a silent stream is closed and retried, and its text is kept', async () => {
  const { server, seen, step } = await setUp(() => ({ text: 'So far', hold: gate().promise }), {
    local: { silenceSeconds: 1 },
  });
  expect(await step()).toMatchObject({
    reply: { stop: 'error', text: 'So far' },
    problem: { message: expect.stringContaining('silent for 1 second') },
  });
  await Promise.all(server.requests.map(({ closed }) => closed));
  expect(seen.retries).toHaveLength(2);
});

test('a slow stream that outlasts the allowed silence is left alone', async () => {
  const { seen, step } = await setUp(() => ({ text: 'x'.repeat(360), chunkDelayMs: 100 }), {
    local: { silenceSeconds: 2.5 },
  });
  expect((await step()).reply.stop).toBe('end');
  expect(seen.retries).toEqual([]);
});

test.each<[string, Answer]>([
  ['a fault', { text: 'So far', error: 'Overloaded' }],
  ['a rate limit', { status: 429, headers: { 'retry-after': '200' } }],
])('an abort while waiting after %s makes no further request', async (_, answer) => {
  const { server, step } = await setUp(() => answer);
  const controller = new AbortController();
  const result = await step({ signal: controller.signal, onRetry: () => queueMicrotask(() => controller.abort()) });
  expect(result).toMatchObject({ problem: null, reply: { stop: 'aborted' } });
  expect(server.requests).toHaveLength(1);
});

test('a step that is already aborted makes no request', async () => {
  const { server, step } = await setUp(() => 'Hi');
  expect((await step({ signal: AbortSignal.abort() })).reply.stop).toBe('aborted');
  expect(server.requests).toEqual([]);
});

test.each<[string, () => Answer]>([
  ['seconds', () => ({ status: 429, headers: { 'retry-after': '100' } })],
  ['milliseconds', () => ({ status: 429, headers: { 'retry-after-ms': '100000' } })],
  ['a date', () => ({ status: 503, headers: { 'retry-after': new Date(Date.now() + 101_000).toUTCString() } })],
])('honours Retry-After in %s', async (_, answer) => {
  const { step } = await setUp(answer);
  const controller = new AbortController();
  const start = Date.now();
  let until = 0;
  await step({ signal: controller.signal, onRetry: (retry) => ((until = retry.until), controller.abort()) });
  expect(until).toBeGreaterThanOrEqual(start + 100_000);
  expect(until).toBeLessThan(Date.now() + 130_000);
});

test('a hundred requests all finish against a provider that serves two at once', async () => {
  let serving = 0;
  const served: string[] = [];
  const { seen, step } = await setUp(({ first, closed }) => {
    if (serving === 2) return { status: 429, headers: { 'retry-after-ms': '50' } };
    serving++;
    served.push(first);
    void closed.then(() => serving--);
    return { text: first, chunkDelayMs: 2 };
  });
  const goals = Array.from({ length: 100 }, (_, index) => `Task ${index}`);
  const results = await Promise.all(goals.map((goal) => step({ history: [user(goal)] })));
  expect(results.map(({ reply }) => reply.text)).toEqual(goals);
  expect(served).toHaveLength(100);
  expect(seen.retries.length).toBeGreaterThan(0);
  expect(seen.retries.length).toBeLessThan(150);
});

test('a provider that refuses everything fails the whole queue, and is tried afresh later', async () => {
  const { server, step } = await setUp(() => ({ status: 429 }));
  const results = await Promise.all(Array.from({ length: 20 }, () => step()));
  for (const { problem } of results) expect(problem?.message).toContain('limiting the rate');
  expect(server.requests.length).toBeLessThan(60);
  server.script = () => 'Hi';
  expect((await step()).problem).toBeNull();
});

test("one provider's cool-down does not hold up another", async () => {
  const { server, step } = await setUp(({ format }) =>
    format === 'chat' ? { status: 429, headers: { 'retry-after': '200' } } : 'Hi',
  );
  const controller = new AbortController();
  const cooling = gate();
  const steps = [step({ signal: controller.signal, onRetry: cooling.open })];
  await cooling.promise;
  steps.push(step({ signal: controller.signal, urgent: true }));
  expect((await step({ model: 'anthropic/claude-sonnet-5-5' })).reply.text).toBe('Hi');
  controller.abort();
  await Promise.all(steps);
  expect(server.requests.map(({ format }) => format)).toEqual(['chat', 'anthropic']);
});
