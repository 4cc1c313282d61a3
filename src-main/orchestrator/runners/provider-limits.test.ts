import { setTimeout as delay } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { inputTokens } from '../../../e2e/model-server/respond';
import type { Answer, ModelRequest } from '../../../e2e/model-server/server';
import { asOllama, keptByOllama } from '../../models/testing/local-servers';
import { groqTooLarge } from '../../models/testing/refusals';
import { call, delegates, harness, isMain } from '../testing/harness';

const TASK = 'Read all ten files and name the odd one out';
const files = Object.fromEntries(
  Array.from({ length: 10 }, (_, index) => [`f${index}.txt`, 'some words to fill the page\n'.repeat(200)]),
);

/** Reads each file in turn, and gives a summary when it is asked for one. */
function reader(): (request: ModelRequest) => Exclude<Answer, string> {
  const unread = Object.keys(files);
  return (request) => {
    if (!isMain(request)) return { text: 'Read some files.' };
    const path = unread.shift();
    return path ? call('read_file', { path }) : { text: 'Done.' };
  };
}

test.each([6000, 12_000])('an Ollama with a context of %i never loses the task', async (size) => {
  const next = reader();
  const h = await harness((request) => ({ ...next(request), usage: keptByOllama(request, size).usage }), { files });
  asOllama(h.server, size);
  await h.turn(TASK);
  expect(h.journal.all('reply').at(-1)).toMatchObject({ reply: { text: 'Done.' }, contextWindow: size });
  for (const request of h.server.requests.filter(isMain)) {
    expect(JSON.stringify(keptByOllama(request, size).messages)).toContain(TASK);
  }
});

test('a server that drops messages and cannot be asked is found out, and the task is sent again', async () => {
  const next = reader();
  const h = await harness(
    (request) => {
      const { messages, usage } = keptByOllama(request, 8192);
      const hasTask = !isMain(request) || JSON.stringify(messages).includes(TASK);
      return { ...(hasTask ? next(request) : { text: 'What task?' }), usage };
    },
    { files },
  );
  await h.turn(TASK);
  expect(h.journal.all('reply').flatMap(({ reply }) => reply.text || [])).toEqual(['Done.']);
  expect(h.journal.all('warning').map(({ problem }) => problem.message)).toContainEqual(
    expect.stringContaining('OLLAMA_CONTEXT_LENGTH'),
  );
});

test("a long job goes on within Groq's free plan", async () => {
  const next = reader();
  const h = await harness(
    (request) => {
      const requested = inputTokens(request) + (request.body.max_completion_tokens ?? request.body.max_tokens);
      return requested > 8000 ? groqTooLarge(8000, requested) : next(request);
    },
    { files, provider: { kind: 'groq' }, settings: { model: 'local/openai/gpt-oss-120b' } },
  );
  await h.turn(TASK);
  expect(h.journal.all('reply').at(-1).reply.text).toBe('Done.');
  expect(h.journal.all('retrying')).toHaveLength(1);
});

test("time in Ollama's queue does not count against a run's time limit", async () => {
  let queue: Promise<unknown> = Promise.resolve();
  const h = await harness({
    main: [
      delegates([
        { goal: 'slow', tools: ['read'] },
        { goal: 'quick', tools: ['read'], timeoutSeconds: 2 },
      ]),
      'done',
    ],
    slow: () => ({ text: 'Slowly', hold: (queue = h.requested('quick').then(() => delay(2500))) }),
    quick: () => queue.then(() => 'Quickly'),
  });
  asOllama(h.server, 32_768);
  await h.turn();
  expect([h.run('slow').state, h.run('quick').state]).toEqual(['completed', 'completed']);
});
