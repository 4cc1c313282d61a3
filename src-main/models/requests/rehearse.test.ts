import { expect, test } from 'vitest';
import { MODELS, requestWith, setUp } from '../testing/harness';

test.each(MODELS)('preparing %s sends nothing, and leaves its first request as it would be', async (model) => {
  const { server, models, seen, step } = await setUp(() => 'Hi');
  await models.prepare(requestWith({ model }));
  expect(await step({ model })).toMatchObject({ problem: null, reply: { text: 'Hi' } });
  expect(server.requests).toHaveLength(1);
  expect(seen.retries).toEqual([]);
});
