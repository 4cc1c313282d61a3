import { expect, test } from 'vitest';
import { modelsWith } from '../testing/harness';

const models = modelsWith({}, { ANTHROPIC_API_KEY: 'k', OPENAI_API_KEY: 'k', OPENROUTER_API_KEY: 'k' });

test.each([
  ['Claude Sonnet 4.6', 'anthropic/m', 'anthropic/claude-sonnet-4-6'],
  ['Claude Sonnet 4.6 (copilot)', 'openrouter/m', 'openrouter/anthropic/claude-sonnet-4.6'],
  ['claude-4.6-sonnet[effort=high]', 'anthropic/m', 'anthropic/claude-sonnet-4-6'],
  ['github-copilot/claude-sonnet-4.6', 'anthropic/m', 'anthropic/claude-sonnet-4-6'],
  ['GPT-4.1', 'openai/m', 'openai/gpt-4.1'],
  ['sonnet[1m]', 'anthropic/m', 'anthropic/claude-sonnet-5-5'],
])("another product's %j beside %s is %s", (name, inherited, model) => {
  expect(models.resolve([name], inherited)).toEqual({ model, note: null });
});

test.each(['Claude Sonnet 6.4', 'Claude Sonnet', 'github-copilot/gpt-4.1'])(
  '%j is not taken for another model',
  (name) => {
    expect(models.resolve([name], 'anthropic/m')).toEqual({
      model: 'anthropic/m',
      note: expect.stringContaining(name),
    });
  },
);
