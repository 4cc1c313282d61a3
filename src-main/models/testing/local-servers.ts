import { inputTokens } from '../../../e2e/model-server/respond';
import type { ModelRequest, ModelServer } from '../../../e2e/model-server/server';

/** Gives a scripted server Ollama's own paths. As there, the context is known only once the model is loaded. */
export function asOllama(server: ModelServer, contextWindow: number, capabilities = ['completion', 'tools']) {
  const state = { contextWindow, loads: 0 };
  const loaded = () => ({ name: 'scripted:latest', model: 'scripted:latest', context_length: state.contextWindow });
  server.paths = {
    '/api/ps': () => ({ models: state.loads > 0 ? [loaded()] : [] }),
    '/api/show': () => ({
      capabilities,
      model_info: { 'general.architecture': 'qwen3', 'qwen3.context_length': 262_144 },
    }),
    '/api/generate': () => (state.loads++, { model: 'scripted', response: '', done: true, done_reason: 'load' }),
  };
  return state;
}

/** What Ollama lets the model see: the system prompt, and the latest messages that fit. */
export function keptByOllama(request: ModelRequest, contextWindow: number) {
  let { messages } = request;
  while (messages.length > 1 && inputTokens({ ...request, messages }) > contextWindow) messages = messages.slice(1);
  return { messages, usage: { input: Math.min(contextWindow, inputTokens({ ...request, messages })), output: 5 } };
}

export function asLlamaCpp(server: ModelServer, contextWindow: number, slots = 4): void {
  const props = { default_generation_settings: { n_ctx: contextWindow }, total_slots: slots };
  server.paths = { '/props': () => ({ ...props, modalities: { vision: false, audio: false } }) };
}

/** With no `contextWindow` the model is not loaded. */
export function asLmStudio(server: ModelServer, contextWindow?: number): void {
  const instances = contextWindow ? [{ id: 'scripted', config: { context_length: contextWindow, parallel: 4 } }] : [];
  const capabilities = { vision: true, trained_for_tool_use: true };
  const model = {
    type: 'llm',
    key: 'scripted',
    loaded_instances: instances,
    max_context_length: 262_144,
    capabilities,
  };
  server.paths = { '/api/v1/models': () => ({ models: [model] }) };
}
