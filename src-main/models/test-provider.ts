import { tierOf } from './catalogue';
import { listModels } from './list-models';
import { type Provider, requireKey } from './providers';
import { tryKey } from './try-key';

const LIST_SECONDS = 15;

/** Tries the provider with `key`, or with its own. `inUse` is the default model, which may be another provider's. */
export async function testProvider(
  saved: Provider,
  _inUse: string | null,
  key?: string,
): Promise<{ suggested: string | null }> {
  const given = key?.trim();
  const provider: Provider = given ? { ...saved, key: given, keySource: 'memory', ready: true } : saved;
  requireKey(provider);
  if (provider.service && !provider.service.listsModels) {
    await tryKey(provider);
    return { suggested: null };
  }
  const first = (await listModels(provider, LIST_SECONDS)).find(({ id }) => !/embed/i.test(id));
  return { suggested: tierOf(provider, 'med') ?? (first ? `${provider.id}/${first.id}` : null) };
}
