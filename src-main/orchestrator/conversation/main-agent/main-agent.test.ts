import { afterEach, expect, test, vi } from 'vitest';
import { harness } from '../../testing/harness';

afterEach(() => vi.unstubAllEnvs());

test('with no model, the user is told to choose one if a provider is ready, and otherwise to add one', async () => {
  const h = await harness({}, { settings: { model: undefined }, provider: { models: {} } });
  for (const name of h.engine.services.models.keyVariables()) vi.stubEnv(name, undefined);
  expect(() => h.conversation.main.model()).toThrow('Choose a model');
  h.set('providers', {});
  expect(() => h.conversation.main.model()).toThrow('Add a key or a server');
});
