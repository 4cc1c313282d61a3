import { expect, test } from 'vitest';
import { startModelServer } from '../../../e2e/model-server/server';
import { SERVICE_IDS } from '../../../src-shared/settings/models';
import { settingsSchema } from '../../../src-shared/settings/settings';
import { createModels } from '../create-models';
import { KEY, modelsWith, requestWith } from '../testing/harness';
import { serve } from '../testing/serve';
import { SERVICES } from './services';

/** One model for each API of each service. */
const SAMPLES = SERVICE_IDS.flatMap((kind) => {
  const byApi = new Map(Object.values(SERVICES[kind].models).map((model) => [model.api, model]));
  return [...byApi.values()].map(({ id, api, baseUrl }) => ({ kind, id, api, baseUrl }));
});

test.each(SAMPLES)('$kind is called at its own address with its own key, over $api', async ({ kind, id, baseUrl }) => {
  const seen: Request[] = [];
  const models = createModels({
    home: 'no-home',
    settings: () => settingsSchema.parse({}),
    keys: { get: () => null },
    env: { [SERVICES[kind].variables[0]]: KEY },
    async fetch(url, init) {
      seen.push(new Request(url, init));
      return new Response('{}', { status: 401 });
    },
  });
  const { problem } = await models.step(requestWith({ model: `${kind}/${id}` }));
  expect(problem?.message).toContain(`${SERVICES[kind].name} rejected the API key in ${SERVICES[kind].variables[0]}`);
  expect(seen.map(({ url }) => url.slice(0, baseUrl.length))).toEqual([baseUrl]);
  expect([...seen[0].headers.values()].filter((value) => value.includes('sk-'))).toEqual([
    expect.stringContaining(KEY),
  ]);
});

test.each(['groq', 'xai', 'minimax', 'mistral'])("%s's key is tested with a short reply", async (kind) => {
  const server = await startModelServer(() => 'OK', { key: KEY });
  await using _closing = { [Symbol.asyncDispose]: () => server.close() };
  const models = modelsWith({ providers: { [kind]: { kind, baseUrl: server.url } } });
  await expect(models.test(kind, 'wrong')).rejects.toThrow('rejected the API key');
  await models.test(kind, KEY);
  expect(server.requests).toHaveLength(1);
  expect(JSON.stringify(server.requests[0].body)).toMatch(/"max_\w*tokens":16\b/);
});

test('a token that is there for other reasons never picks the model', () => {
  expect(modelsWith({}, { HF_TOKEN: KEY }).fallback()).toBeNull();
});

test('a local server is offered if it lists models and is not set up yet', async () => {
  const listing = await serve((_request, response) => response.end('{"data":[{"id":"a"},{"id":"b"}]}'));
  const website = await serve((_request, response) => response.end('<html></html>'));
  const env = { MUSTER_LOCAL_SERVERS: `ollama=${new URL(listing).port}, llamacpp=${new URL(website).port}` };
  const baseUrl = `${listing}/v1`;
  expect(await modelsWith({}, env).detect()).toEqual([{ id: 'ollama', name: 'Ollama', baseUrl, models: 2 }]);
  const providers = { mine: { kind: 'openai-compatible', baseUrl: baseUrl.replace('127.0.0.1', 'localhost') } };
  expect(await modelsWith({ providers }, env).detect()).toEqual([]);
});
