import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { type Script, type ServerOptions, startModelServer } from '../../../e2e/model-server/server';
import type { Message, Reply } from '../../../src-shared/log/messages';
import type { Problem } from '../../../src-shared/problem';
import { type ProviderSettings, settingsSchema } from '../../../src-shared/settings/settings';
import { createModels } from '../create-models';
import type { StepRequest } from '../models';

export const KEY = 'sk-test-0123456789';

/** One model for each wire format, and OpenRouter in both of those that it uses. */
export const MODELS = [
  'local/scripted',
  'anthropic/claude-sonnet-5-5',
  'openai/gpt-6.2-sol',
  'google/gemini-3.8-flash',
  'openrouter/openai/gpt-5',
  'openrouter/anthropic/claude-sonnet-5.5',
];

export const user = (text: string): Message => ({ role: 'user', text });

/** A reply and a result for each of its calls, as they come back from the log. */
export function answered(reply: Reply, text = 'done'): Message[] {
  return [
    { role: 'assistant', reply: JSON.parse(JSON.stringify(reply)) },
    ...reply.toolCalls.map(({ id, name }): Message => ({ role: 'tool', callId: id, name, text, isError: false })),
  ];
}

export function modelsWith(settings: object, env: Record<string, string> = {}, saved: Record<string, string> = {}) {
  return createModels({
    home: join(import.meta.dirname, 'no-home'),
    settings: () => settingsSchema.parse(settings),
    keys: { get: (id) => (saved[id] ? { key: saved[id], source: 'keychain' } : null) },
    env,
    retryUnitMs: 10,
  });
}

/** Every provider, pointed at one scripted server. */
export async function setUp(script: Script, options: ServerOptions & { local?: Partial<ProviderSettings> } = {}) {
  const server = await startModelServer(script, { key: KEY, ...options });
  onTestFinished(async () => {
    await server.close();
    if (!options.contextWindow) expect(server.rejected).toEqual([]);
  });
  const baseUrl = server.url;
  const providers = {
    ...Object.fromEntries(['anthropic', 'openai', 'google', 'openrouter'].map((kind) => [kind, { kind, baseUrl }])),
    local: { kind: 'openai-compatible', baseUrl, ...options.local },
  };
  const models = modelsWith({ providers }, {}, Object.fromEntries(Object.keys(providers).map((id) => [id, KEY])));
  const seen = {
    text: '',
    thinking: '',
    retries: [] as Parameters<StepRequest['onRetry']>[0][],
    warnings: [] as Problem[],
  };
  const step = (request: Partial<StepRequest> = {}) =>
    models.step(
      requestWith({
        onDelta: (kind, text) => (seen[kind] += text),
        onRetry: (retry) => seen.retries.push(retry),
        onWarning: (problem) => seen.warnings.push(problem),
        ...request,
      }),
    );
  return { server, models, seen, step };
}

export function requestWith(request: Partial<StepRequest>): StepRequest {
  return {
    model: 'local/scripted',
    thinking: 'medium',
    system: 'Be brief.',
    history: [user('Hello')],
    tools: [{ name: 'glob', description: 'Finds files.', parameters: { type: 'object', properties: {} } }],
    signal: new AbortController().signal,
    urgent: false,
    onDelta: () => {},
    onRetry: () => {},
    onWarning: () => {},
    ...request,
  };
}
