import { expect, test } from 'vitest';
import { settingsSchema } from '../../../src-shared/settings/settings';
import { modelsWith, requestWith } from '../testing/harness';

const providers = {
  claude: { kind: 'acp', command: 'claude-agent-acp' },
  codex: { kind: 'acp', command: 'codex-acp', models: { 'gpt-own': {} } },
  mine: { kind: 'acp', command: 'my-agent' },
};
const models = modelsWith({ providers }, { ANTHROPIC_API_KEY: 'k' });

test.each([
  ['codex', 'anthropic/m', 'codex/default'],
  ['mine/vendor/large', 'anthropic/m', 'mine/vendor/large'],
  ['sonnet', 'claude/default', 'claude/sonnet'],
  ['opus', 'claude/haiku', 'claude/opus'],
  ['low', 'claude/default', 'claude/haiku'],
  ['gpt-own', 'codex/default', 'codex/gpt-own'],
])('%j beside %s is %s', (name, inherited, model) => {
  expect(models.resolve([name], inherited)).toEqual({ model, note: null });
});

test.each([
  ['gpt-own', 'anthropic/m'],
  ['sonnet', 'codex/default'],
  ['gemini/default', 'codex/default'],
])('%j beside %s is not handed to another agent, and the note says so', (name, inherited) => {
  expect(models.resolve([name], inherited)).toEqual({ model: inherited, note: expect.stringContaining(name) });
});

test('a known agent that is not in the settings is answered with how to add it', () => {
  const cure = 'npm install -g @google/gemini-cli';
  expect(models.resolve(['gemini'], 'anthropic/m').note).toContain(cure);
  expect(() => models.describe('gemini/default')).toThrow(cure);
});

test("an agent's models are described and listed with a name and no price", async () => {
  expect(models.describe('codex')).toMatchObject({ ref: 'codex/default', name: 'Codex', images: true, price: null });
  const listed = await modelsWith({ providers }).list();
  expect(listed.map(({ ref, name }) => [ref, name])).toEqual([
    ['claude/default', 'Claude Code'],
    ['codex/default', 'Codex'],
    ['codex/gpt-own', 'Codex · gpt-own'],
    ['mine/default', 'mine'],
  ]);
});

test('with no key, the first agent is fallen back on, with its own choice of model', () => {
  expect(modelsWith({ providers }).fallback()).toBe('claude/default');
  expect(models.fallback()).toMatch(/^anthropic\//);
});

test("the default model may be a known agent's name alone", () => {
  expect(settingsSchema.parse({ model: 'codex' }).model).toBe('codex/default');
});

test('a single request to an agent is refused with the cause', async () => {
  const { problem } = await models.step(requestWith({ model: 'codex/default' }));
  expect(problem?.message).toContain('Codex is an outside agent');
  await expect(models.test('codex')).rejects.toThrow('Codex is an outside agent');
});
