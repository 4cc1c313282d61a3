import type { Api, Model } from '@earendil-works/pi-ai';
import type { ModelInfo } from '../../../src-shared/settings/models';
import { knownAgentOf } from '../../../src-shared/settings/outside-agents';
import type { ModelLimits } from '../limits/model-limits';
import type { Provider } from './providers';
import type { Tier } from './services';

/** A model on a provider, with all that is needed to call it. */
export interface Target {
  provider: Provider;
  info: ModelInfo;
  model: Model<Api>;
  /** The longest reply in tokens. When this is null, the server decides. */
  maxTokens: number | null;
  limits: ModelLimits;
}

/** Each step sends its prompt and tools in full, so the vendors' features for changing them midway are turned off. */
const WHOLE_PROMPT = {
  supportsMidConvoSystemMessages: false,
  supportsMidConvoToolChanges: false,
  supportsAdditionalTools: false,
};
const PLAIN_SERVER = { supportsStore: false, maxTokensField: 'max_tokens' } as const;

const ASSUMED_CONTEXT = 128_000;
/** This limit on a reply is used when none is known, because Anthropic's format has no way to leave the limit out. */
const ASSUMED_REPLY = 16_384;
/** What Anthropic, OpenAI and Google charge for a read from the cache, as a share of the input price. */
const USUAL_CACHE_READ = 0.1;

/** Lists the model ids that are known without asking the server. */
export function knownIds({ service, official, settings }: Provider): string[] {
  return [
    ...new Set([...Object.keys(official && service ? service.models : {}), ...Object.keys(settings.models ?? {})]),
  ];
}

export function tierOf({ id, kind, service, official, settings }: Provider, tier: Tier): string | null {
  const model = kind === 'acp' ? knownAgentOf(settings)?.tiers?.[tier] : official && service?.tiers?.[tier];
  return model ? `${id}/${model}` : null;
}

function leastOf(...sizes: (number | null | undefined)[]): number | null {
  const known = sizes.filter((size) => typeof size === 'number');
  return known.length > 0 ? Math.min(...known) : null;
}

/** The user's own prices come first. Cache prices that the user leaves out follow the catalogue's proportions. */
function costOf(provider: Provider, id: string, listed: Model<Api> | undefined): Model<Api>['cost'] | null {
  const { inputPrice: input, outputPrice: output, ...facts } = provider.settings.models?.[id] ?? {};
  // The catalogue writes zero for a price that it does not know, such as a router's.
  const usual = listed && (listed.cost.output > 0 || id.endsWith(':free')) ? listed.cost : null;
  if (input === undefined || output === undefined) return usual;
  const share = (price: number | undefined): number | undefined =>
    usual?.input && price ? price / usual.input : undefined;
  return {
    input,
    output,
    cacheRead: facts.cacheReadPrice ?? input * (share(usual?.cacheRead) ?? USUAL_CACHE_READ),
    cacheWrite: facts.cacheWritePrice ?? input * (share(usual?.cacheWrite) ?? 1),
  };
}

/** Takes a model's facts from the settings, else the server's list, else the catalogue, within the server's limits. */
export function targetOf(provider: Provider, id: string, limits: ModelLimits = {}): Target {
  const { kind, service } = provider;
  const models = service?.models ?? {};
  const listed = Object.hasOwn(models, id) ? models[id] : undefined;
  const facts = provider.settings.models?.[id];
  const api = listed?.api ?? service?.api ?? 'openai-completions';
  // A service may have an address for each of its APIs.
  const baseUrl = (provider.settings.baseUrl === undefined && listed?.baseUrl) || provider.baseUrl;
  const cost = costOf(provider, id, listed);
  const usualReply = facts?.maxTokens ?? listed?.maxTokens ?? (api === 'openai-completions' ? null : ASSUMED_REPLY);
  const maxTokens = leastOf(usualReply, limits.replyTokens, limits.requestTokens);
  const usualContext =
    facts?.contextWindow ?? limits.contextWindow ?? limits.listedContext ?? listed?.contextWindow ?? ASSUMED_CONTEXT;
  const info: ModelInfo = {
    ref: `${provider.id}/${id}`,
    name: listed?.name ?? id,
    contextWindow: leastOf(usualContext, limits.contextWindow, limits.requestTokens) ?? usualContext,
    reasoning: facts?.reasoning ?? listed?.reasoning ?? false,
    images: facts?.images ?? limits.images ?? listed?.input.includes('image') ?? false,
    price: cost && { input: cost.input, output: cost.output },
  };
  const model: Model<Api> = {
    ...listed,
    compat: { ...listed?.compat, ...WHOLE_PROMPT, ...(kind === 'openai-compatible' && PLAIN_SERVER) },
    id,
    name: info.name,
    api,
    provider: kind === 'openai-compatible' ? provider.id : kind,
    // These clients add the version themselves.
    baseUrl: api === 'anthropic-messages' || api === 'mistral-conversations' ? baseUrl.replace(/\/v1$/, '') : baseUrl,
    input: info.images ? ['text', 'image'] : ['text'],
    reasoning: info.reasoning,
    cost: cost ?? { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
    // Zero turns off the library's margin of 4,096 tokens, which leaves a small context a reply of one token.
    contextWindow: 0,
    maxTokens: maxTokens ?? ASSUMED_REPLY,
  };
  return { provider, info, model, maxTokens, limits };
}
