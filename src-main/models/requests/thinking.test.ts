import { expect, test } from 'vitest';
import type { ModelRequest } from '../../../e2e/model-server/server';
import { setUp } from '../testing/harness';
import { openRouter } from '../testing/refusals';

/** The level that decides this reply, wherever its format keeps it. */
function levelOf({ body }: ModelRequest): unknown {
  const { thinkingLevel, thinkingBudget } = body.generationConfig?.thinkingConfig ?? {};
  // The newest models are told their effort in the history, so that a change of it keeps the cache.
  const marks = [body, ...(body.messages ?? body.input ?? [])];
  const effort = marks.map((mark) => (mark.output_config ?? mark.reasoning)?.effort).findLast(Boolean);
  return thinkingLevel ?? thinkingBudget ?? effort ?? body.thinking?.type;
}

test.each([
  ['anthropic/claude-sonnet-5-5', 'low'],
  ['anthropic/claude-fable-5', 'low'],
  ['anthropic/claude-haiku-5-5', 'disabled'],
  ['openrouter/anthropic/claude-sonnet-5.5', 'low'],
  ['openrouter/openai/gpt-5', 'minimal'],
  ['google/gemini-2.5-flash', 0],
  ['google/gemini-2.5-pro', 128],
  ['google/gemini-pro-latest', 128],
  ['google/gemini-3.5-flash', 'MINIMAL'],
  ['google/gemini-3.8-flash', 'LOW'],
  ['openai/gpt-5', 'minimal'],
  ['openai/gpt-6-luna', 'none'],
  ['openai/gpt-6.2-sol', 'low'],
])('thinking Off asks %s for %s', async (model, level) => {
  const { server, step } = await setUp(() => 'Hi');
  await step({ model, thinking: 'off' });
  expect(server.requests.map(levelOf)).toEqual([level]);
});

test.each([
  [
    'google/gemini-2.5-flash',
    0,
    128,
    { status: 400, error: 'Budget 0 is invalid. This model only works in thinking mode.' },
  ],
  [
    'google/gemini-flash-latest',
    'MINIMAL',
    'LOW',
    { status: 400, error: 'Thinking level MINIMAL is not supported for this model.' },
  ],
  [
    'openrouter/openai/gpt-5.1',
    'none',
    'low',
    openRouter(400, 'Reasoning is mandatory for this endpoint and cannot be disabled.'),
  ],
])('when %s refuses %s, it is asked for %s from then on', async (model, refused, taken, refusal) => {
  const { server, step } = await setUp((request) => (levelOf(request) === refused ? refusal : 'Hi'));
  await step({ model, thinking: 'off' });
  await step({ model, thinking: 'off' });
  expect(server.requests.map(levelOf)).toEqual([refused, taken, taken]);
});

test('an allowance too small for a thinking budget turns thinking off', async () => {
  const local = { kind: 'anthropic', models: { 'claude-haiku-4-5': { maxTokens: 900 } } } as const;
  const { server, step } = await setUp(() => 'Hi', { local });
  await step({ model: 'local/claude-haiku-4-5', thinking: 'high' });
  expect(server.requests[0].body).toMatchObject({ max_tokens: 900, thinking: { type: 'disabled' } });
});
