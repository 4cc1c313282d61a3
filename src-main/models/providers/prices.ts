import type { Api, Model } from '@earendil-works/pi-ai';
import type { Provider } from './providers';

/** What Anthropic, OpenAI and Google charge for a read from the cache, as a share of the input price. */
const USUAL_CACHE_READ = 0.1;

/** The user's own prices come first. Cache prices that the user leaves out follow the catalogue's proportions. */
export function costOf(provider: Provider, id: string, listed: Model<Api> | undefined): Model<Api>['cost'] | null {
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
