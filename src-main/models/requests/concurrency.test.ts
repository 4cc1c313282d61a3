import { setTimeout as delay } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { type Answer, gate, type ModelRequest, startModelServer } from '../../../e2e/model-server/server';
import { modelsWith, requestWith, setUp, user } from '../testing/harness';
import { asLlamaCpp, asLmStudio, asOllama } from '../testing/local-servers';
import { llamaCpp, openRouter } from '../testing/refusals';

const never = new AbortController().signal;
const goals = Array.from({ length: 12 }, (_, index) => `Task ${index}`);
const FULL = 'Context size has been exceeded.';

async function fanOut(step: Awaited<ReturnType<typeof setUp>>['step'], model = 'local/scripted'): Promise<void> {
  const results = await Promise.all(goals.map((goal) => step({ model, history: [user(goal)] })));
  expect(results.map(({ reply, problem }) => problem?.message ?? reply.text)).toEqual(goals);
}

test("maxConcurrent counts all of a provider's models together", async () => {
  const two = gate();
  const { server, step } = await setUp(
    ({ first }) => {
      if (server.open === 2) two.open();
      return { text: first, hold: two.promise, chunkDelayMs: 1 };
    },
    { local: { maxConcurrent: 2 } },
  );
  await Promise.all([fanOut(step, 'local/a'), fanOut(step, 'local/b')]);
  expect(server.maxOpen).toBe(2);
});

test("one model's cool-down holds up no other, also under maxConcurrent", async () => {
  const { server, step } = await setUp(
    ({ model }) => (model === 'limited' ? { status: 429, headers: { 'retry-after': '200' } } : 'Hi'),
    { local: { maxConcurrent: 1 } },
  );
  const controller = new AbortController();
  const cooling = gate();
  const limited = { model: 'local/limited', signal: controller.signal, onRetry: cooling.open };
  const steps = [step(limited), step(limited)];
  await cooling.promise;
  expect((await step({ model: 'local/free' })).reply.text).toBe('Hi');
  controller.abort();
  await Promise.all(steps);
  expect(server.requests.map(({ model }) => model)).toEqual(['limited', 'free']);
});

test("OpenRouter's budget for requests in flight slows a fan-out, and fails none of it", async () => {
  const busy = openRouter(
    402,
    'This request would exceed your available credits given your current in-flight requests. Retry after in-flight requests settle, or add credits.',
    { reason: 'in_flight_budget_exhausted', headers: { 'Retry-After': '0.02' } },
  );
  let serving = 0;
  const refused = gate();
  const { seen, step } = await setUp(({ first, closed }) => {
    if (serving === 2) return (refused.open(), busy);
    serving++;
    void closed.then(() => serving--);
    return { text: first, hold: refused.promise };
  });
  await fanOut(step, 'openrouter/openai/gpt-5');
  expect(seen.retries[0].reason).toContain('too little credit for so many requests at once');
});

/** A context with room for one request. When more are in it, all of them fail. */
function sharedContext(refusal: Answer) {
  const inside = new Set<{ isCrowded: boolean }>();
  return async ({ first }: ModelRequest): Promise<Answer> => {
    const self = { isCrowded: false };
    inside.add(self);
    if (inside.size > 1) for (const each of inside) each.isCrowded = true;
    await delay(20);
    inside.delete(self);
    return self.isCrowded ? refusal : first;
  };
}

test.each([
  ['llama.cpp', asLlamaCpp, llamaCpp(500, FULL), 4],
  ['llama.cpp, in the middle of a reply', asLlamaCpp, { text: 'So', error: FULL }, 4],
  ['LM Studio', asLmStudio, { status: 400, body: { error: FULL } }, 4],
  ['a server that names no slots', () => {}, llamaCpp(500, FULL), goals.length],
])('fewer requests share the context of %s, and all finish', async (_, dress, refusal, slots) => {
  const { server, models, seen, step } = await setUp(sharedContext(refusal));
  dress(server, 8192);
  await models.learn('local/scripted', never);
  await fanOut(step);
  expect(server.maxOpen).toBeLessThanOrEqual(slots);
  expect(seen.retries.length).toBeGreaterThan(0);
  expect(seen.retries.length).toBeLessThanOrEqual(slots + 2);
});

test('a long request that fills the shared context by itself is an overflow', async () => {
  const { server, models, step } = await setUp(() => llamaCpp(500, FULL));
  asLlamaCpp(server, 8192);
  await models.learn('local/scripted', never);
  expect(await step({ history: [user('x'.repeat(24_000))] })).toMatchObject({ overflow: true });
  expect(server.requests).toHaveLength(1);
});

test("time in Ollama's queue is reported as queued, and only one request waits there", async () => {
  const [firstEnds, secondBegins] = [gate(), gate()];
  const { server, models, step } = await setUp(async ({ first }) => {
    if (first === 'one') return { text: first, hold: firstEnds.promise };
    await secondBegins.promise;
    return first;
  });
  asOllama(server, 32_768);
  await models.learn('local/scripted', never);
  const waits = new Set<Promise<unknown>>();
  const onQueued = (wait: Promise<unknown>) => void (waits.add(wait), wait.then(() => waits.delete(wait)));
  const steps = [
    step({ history: [user('one')] }),
    step({ history: [user('two')], onQueued }),
    step({ history: [user('three')] }),
  ];
  await server.waitFor(({ first }) => first === 'two');
  expect(waits.size).toBe(1);
  firstEnds.open();
  await steps[0];
  // The second is being read now, which is its own time.
  await Promise.all(waits);
  expect(server.requests).toHaveLength(2);
  secondBegins.open();
  expect((await Promise.all(steps)).map(({ reply }) => reply.text)).toEqual(['one', 'two', 'three']);
});

test('an Ollama that serves several at once is sent several', async () => {
  const all = gate();
  const { server, models, step } = await setUp(({ first }) => {
    if (server.open === goals.length) all.open();
    return { text: first, hold: all.promise };
  });
  asOllama(server, 32_768);
  await models.learn('local/scripted', never);
  await fanOut(step);
});

test('a message that meets a cool-down says so, and another key has none', async () => {
  await using server = await startModelServer(({ headers }) =>
    headers.authorization === 'Bearer free' ? { status: 429, headers: { 'retry-after': '200' } } : 'Hi',
  );
  const saved = { local: 'free' };
  const models = modelsWith({ providers: { local: { kind: 'openai-compatible', baseUrl: server.url } } }, {}, saved);
  const reasons: string[] = [];
  function stopAtWait() {
    const stop = new AbortController();
    const onRetry = ({ reason }: { reason: string }): void => (reasons.push(reason), stop.abort());
    return models.step(requestWith({ urgent: true, signal: stop.signal, onRetry }));
  }
  await stopAtWait();
  await stopAtWait();
  expect(reasons).toEqual([expect.stringContaining('limiting the rate'), 'local has asked for a pause']);
  expect(server.requests).toHaveLength(1);
  saved.local = 'paid';
  expect((await stopAtWait()).reply.text).toBe('Hi');
});
