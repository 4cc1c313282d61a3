import { z } from 'zod';
import { listingSchema } from '../providers/list-models';
import type { Provider } from '../providers/providers';
import { Wire } from '../requests/wire';
import type { ServerLimits } from './model-limits';

type Ask = <Value>(path: string, schema: z.ZodType<Value>, slow?: { body?: object }) => Promise<Value | null>;

const ANSWER_SECONDS = 3;
/** Ollama gives a model five minutes to load. */
const LOAD_SECONDS = 295;

const size = z.int().positive().optional().catch(undefined);
const ollamaLoaded = z.object({ models: z.array(z.object({ name: z.string(), context_length: size })) });
const ollamaModel = z.object({
  parameters: z.string().default(''),
  capabilities: z.array(z.string()).optional(),
  model_info: z.record(z.string(), z.unknown()).nullish(),
  remote_host: z.string().optional(),
});
const llamaCppProps = z.object({
  default_generation_settings: z.object({ n_ctx: size }),
  total_slots: size,
  modalities: z.object({ vision: z.boolean() }).optional(),
});
const lmStudioModels = z.object({
  models: z.array(
    z.object({
      key: z.string(),
      loaded_instances: z.array(
        z.object({ id: z.string(), config: z.object({ context_length: size, parallel: size }) }),
      ),
      capabilities: z.object({ vision: z.boolean().optional() }).optional(),
    }),
  ),
});
const olderLmStudioModels = z.object({
  data: z.array(z.object({ id: z.string(), type: z.string(), state: z.string(), loaded_context_length: size })),
});

async function ofOllama(ask: Ask, id: string): Promise<ServerLimits> {
  const model = await ask('/api/show', ollamaModel, { body: { model: id } });
  const { capabilities, parameters = '', model_info: facts, remote_host: isHosted } = model ?? {};
  const greatest = size.parse(Object.entries(facts ?? {}).find(([key]) => /^[^.]+\.context_length$/.test(key))?.[1]);
  const limits = { images: capabilities?.includes('vision'), tools: capabilities?.includes('tools') };
  if (isHosted) return { ...limits, listedContext: greatest };

  // Ollama chooses the context when it loads a model, which a request with no prompt makes it do.
  await ask('/api/generate', z.unknown(), { body: { model: id } });
  const names = [id.toLowerCase(), `${id.toLowerCase()}:latest`];
  const loaded = (await ask('/api/ps', ollamaLoaded))?.models.find(({ name }) => names.includes(name.toLowerCase()));
  const stated = Number(/^num_ctx\s+(\d+)/m.exec(parameters)?.[1]);
  const contextWindow = loaded?.context_length ?? (stated ? Math.min(stated, greatest ?? stated) : undefined);
  return { ...limits, server: 'ollama', contextWindow, listedContext: greatest };
}

async function ofLlamaCpp(ask: Ask, id: string, { load = false } = {}): Promise<ServerLimits | null> {
  // A router of several models needs to be told which is meant, and loads that one unless it is told not to.
  const path = `/props?model=${encodeURIComponent(id)}`;
  const props = await (load ? ask(path, llamaCppProps, {}) : ask(`${path}&autoload=false`, llamaCppProps));
  if (!props) return null;
  const { default_generation_settings: settings, total_slots: parallel, modalities } = props;
  return { server: 'llamacpp', contextWindow: settings.n_ctx, parallel, images: modalities?.vision };
}

async function ofLmStudio(ask: Ask, id: string): Promise<ServerLimits | null> {
  const [listing, older] = await Promise.all([
    ask('/api/v1/models', lmStudioModels),
    ask('/api/v0/models', olderLmStudioModels),
  ]);
  if (listing) {
    const model = listing.models.find(
      ({ key, loaded_instances: loaded }) => key === id || loaded.some((each) => each.id === id),
    );
    const { config } = model?.loaded_instances.find((each) => each.id === id) ?? model?.loaded_instances[0] ?? {};
    const images = model?.capabilities?.vision;
    return { server: 'lmstudio', contextWindow: config?.context_length, parallel: config?.parallel, images };
  }
  const model = older?.data.find((each) => each.id === id);
  return model
    ? { server: 'lmstudio', contextWindow: model.loaded_context_length, images: model.type === 'vlm' }
    : null;
}

/**
 * Finds out which kind of server this is, and the model's limits there. Only a server that has answered like Ollama is
 * sent anything but a GET. Resolves with null when the server cannot be reached, and never rejects.
 */
export async function askServer(provider: Provider, id: string): Promise<ServerLimits | null> {
  const root = provider.baseUrl.replace(/\/v1$/, '');
  let isUp = false;
  const ask: Ask = async (path, schema, slow) => {
    const seconds = slow ? LOAD_SECONDS : ANSWER_SECONDS;
    // A path may lead to a stream that is never silent and never ends.
    using wire = new Wire(provider, seconds, AbortSignal.timeout(seconds * 1000 + 500));
    const init = slow?.body && {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify(slow.body),
    };
    // Most servers lack most of these paths, and a fault that matters is reported by the request itself.
    const answer: unknown = await wire
      .fetch(root + path, init)
      .then((response) => response.json())
      .catch(() => null);
    // llama.cpp answers everything with a 503 while it loads its model.
    isUp ||= wire.unreachable === null ? wire.head?.status !== 503 : wire.silent;
    return schema.safeParse(answer).data ?? null;
  };

  const [listing, ollama, llamaCpp, lmStudio] = await Promise.all([
    ask(`${provider.baseUrl.slice(root.length)}/models`, listingSchema),
    ask('/api/ps', ollamaLoaded),
    ofLlamaCpp(ask, id),
    ofLmStudio(ask, id),
  ]);
  const entry = listing?.find((model) => model.id === id);
  const listedContext = entry?.contextWindow;
  const isUnloaded = entry?.isLlamaCpp && !llamaCpp;
  const routed = isUnloaded ? await ofLlamaCpp(ask, id, { load: true }) : null;
  // Some servers built on llama.cpp imitate Ollama's paths too.
  const known = llamaCpp ?? routed ?? lmStudio ?? (ollama && (await ofOllama(ask, id)));
  if (known) return { listedContext, ...known };
  if (entry?.isVllm) return { server: 'vllm', contextWindow: listedContext };
  return isUp ? { listedContext } : null;
}
