import { expect, test } from 'vitest';
import { gate } from '../../../e2e/model-server/server';
import { addUsage } from '../../../src-shared/log/messages';
import { requestWith, setUp } from '../testing/harness';
import { createCacheSharing } from './shared-cache';

const CLAUDE = 'anthropic/claude-sonnet-5-5';
const system = 'Keep to the conventions. '.repeat(300);
const delegating = [{ name: 'subagent', description: 'Delegates.', parameters: { type: 'object', properties: {} } }];
const priced = {
  provider: { settings: { models: { m: { cacheReadPrice: 1 } } } },
  model: { id: 'm', cost: { input: 9, cacheRead: 1 } },
};

/** Three siblings ask at once. None is answered, and the wait for the first is far longer than a test. */
function siblings(target, given = {}, unitMs = 1_000_000) {
  const share = createCacheSharing(unitMs);
  const stop = new AbortController();
  const sent = [];
  const results = [0, 1, 2].map(() =>
    share(target, requestWith({ system, signal: stop.signal, ...given }), (request) => {
      const answer = Promise.withResolvers();
      sent.push({ request, ...answer });
      return answer.promise;
    }),
  );
  return { sent, results, stop, share };
}

test.each([
  ['its reply begins', ({ sent }) => sent[0].request.onBegun()],
  ['it fails', ({ sent }) => sent[0].resolve('refused')],
  ['they are stopped', ({ stop }) => stop.abort()],
])('siblings wait behind the first until %s', async (_name, release) => {
  const group = siblings(priced);
  await new Promise(setImmediate);
  expect(group.sent).toHaveLength(1);
  release(group);
  await expect.poll(() => group.sent.length).toBe(3);
});

test('siblings give up waiting for a first that stays silent', async () => {
  const { sent } = siblings(priced, {}, 1);
  await expect.poll(() => sent.length).toBe(3);
});

test.each([
  ['no cheaper cache is known', { ...priced, provider: { settings: {} } }, {}],
  ['the prompt is too short to be cached', priced, { system: 'Be brief.' }],
  ['it is the main agent', priced, { urgent: true }],
])('nobody waits when %s', (_name, target, given) => {
  expect(siblings(target, given).sent).toHaveLength(3);
});

test("on Claude, siblings' requests leave while the first reply is still arriving, and the wait is not theirs", async () => {
  const end = gate();
  const { server, step } = await setUp(() => ({ text: 'Begun', hold: end.promise }));
  let waits = 0;
  const first = step({ model: CLAUDE, system });
  const second = step({ model: CLAUDE, system, onQueued: () => waits++ });
  await server.waitFor(() => server.requests.length === 2);
  end.open();
  await Promise.all([first, second]);
  expect(waits).toBe(2);
});

test.each([
  [CLAUDE, { tools: delegating }, '{"type":"ephemeral","ttl":"1h"}'],
  ['openrouter/anthropic/claude-sonnet-5.5', { tools: delegating }, '{"type":"ephemeral","ttl":"1h"}'],
  [CLAUDE, {}, '{"type":"ephemeral"}'],
  [CLAUDE, { isOneOff: true }, undefined],
  ['local/scripted', { tools: delegating }, undefined],
])('%s with %j asks for the cache %s', async (model, request, control) => {
  const { server, step } = await setUp(() => 'Hi');
  await step({ model, ...request });
  const body = JSON.stringify(server.requests[0].body);
  expect(/"cache_control":(\{.*?\})/.exec(body)?.[1]).toBe(control);
  expect(body).not.toContain('prompt_cache_retention');
});

test.each([
  [{}, 0.2 + 0.08],
  [{ cacheReadPrice: 0.5 }, 0.2 + 0.4],
])("at the user's own prices with %j, a read from the cache is counted and costs less", async (facts, cost) => {
  const usage = { input: 1_000_000, cached: 800_000, output: 1 };
  const models = { scripted: { inputPrice: 1, outputPrice: 0, ...facts } };
  const { step } = await setUp(() => ({ text: 'Hi', usage }), { local: { models } });
  const { reply } = await step();
  expect(reply.usage).toMatchObject({ inputTokens: 1_000_000, cachedTokens: 800_000, costUsd: expect.closeTo(cost) });
  expect(addUsage(reply.usage, reply.usage).cachedTokens).toBe(1_600_000);
});
