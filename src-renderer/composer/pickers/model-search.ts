import type { ModelInfo, ProviderInfo } from '../../../src-shared/settings/models';
import { holdsEveryWord } from '../../../src-shared/text';

/** Returns the models whose id or name has every word of the query, with the chosen model first. */
export function searchModels(models: readonly ModelInfo[], query: string, chosen: string | null): ModelInfo[] {
  return models
    .filter(({ ref, name }) => holdsEveryWord(`${ref} ${name}`, query))
    .toSorted((a, b) => Number(b.ref === chosen) - Number(a.ref === chosen));
}

/** Reads the query as the id of an unlisted model, on the provider that it names or else on each ready provider. */
export function typedRefs(query: string, providers: readonly ProviderInfo[], found: readonly ModelInfo[]): string[] {
  const typed = query.trim();
  if (!/^\S*[^\s/]$/.test(typed) || found.some(({ ref }) => ref === typed)) return [];
  const ready = providers.filter((provider) => provider.ready);
  if (ready.some(({ id }) => typed.startsWith(`${id}/`))) return [typed];
  return found.length > 0 ? [] : ready.map(({ id }) => `${id}/${typed}`);
}

export function describePrice({ price, outside }: ModelInfo): string {
  if (outside) return 'outside agent';
  const dollars = (amount: number): string => `$${amount.toFixed(2).replace(/\.00$/, '')}`;
  if (price?.input === 0 && price.output === 0) return 'free';
  return price ? `${dollars(price.input)} / ${dollars(price.output)}` : 'price unknown';
}
