import { z } from 'zod';
import { messageOf, ProblemError } from '../../../src-shared/problem';
import { failureOf } from '../requests/failure';
import { Wire } from '../requests/wire';
import type { Provider } from './providers';

const size = z.int().positive().optional().catch(undefined);
const entrySchema = z
  .object({
    id: z.string(),
    context_length: size,
    context_window: size,
    max_model_len: size,
    meta: z.object({ n_ctx: size }).nullish(),
    owned_by: z.unknown().optional(),
  })
  .transform((entry) => ({
    id: entry.id,
    contextWindow: entry.max_model_len ?? entry.meta?.n_ctx ?? entry.context_length ?? entry.context_window,
    isVllm: entry.max_model_len !== undefined,
    isLlamaCpp: entry.owned_by === 'llamacpp',
  }));
const googleEntrySchema = z
  .object({ name: z.string(), inputTokenLimit: size })
  .transform(({ name, inputTokenLimit }) => ({
    id: name.replace(/^models\//, ''),
    contextWindow: inputTokenLimit,
    isVllm: false,
    isLlamaCpp: false,
  }));
export const listingSchema = z.union([
  z.object({ data: z.array(entrySchema).nullable() }).transform(({ data }) => data ?? []),
  z.object({ models: z.array(googleEntrySchema) }).transform(({ models }) => models),
  z.array(entrySchema),
]);

/** The server answered, but not with a list of models. */
export class NoModelList extends ProblemError {}

async function get(provider: Provider, path: string, seconds: number): Promise<unknown> {
  using wire = new Wire(provider, seconds);
  const isAnthropic = provider.kind === 'anthropic';
  const base = isAnthropic ? provider.baseUrl.replace(/(\/v1)?$/, '/v1') : provider.baseUrl;
  try {
    const response = await wire.fetch(base + path, {
      headers: isAnthropic ? { 'anthropic-version': '2023-06-01' } : {},
    });
    return await response.json();
  } catch (error) {
    const { problem, blame } = failureOf(wire, messageOf(error));
    throw new (blame === 'no-api' ? NoModelList : ProblemError)(problem.message, 'models');
  }
}

/** Asks the server for its models, which also tries the key at no cost. */
export async function listModels(provider: Provider, seconds: number): Promise<z.infer<typeof listingSchema>> {
  // OpenRouter lists its models to anyone, whatever the key.
  if (provider.kind === 'openrouter') await get(provider, '/key', seconds);
  const listing = listingSchema.safeParse(await get(provider, '/models', seconds));
  if (listing.success) return listing.data;
  throw new NoModelList(
    `${provider.name} did not answer with a list of models. Check its address in Settings → Models.`,
    'models',
  );
}
