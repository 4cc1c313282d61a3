import { messageOf, ProblemError } from '../../../src-shared/problem';
import type { ProviderTest } from '../../../src-shared/settings/models';
import type { Failure } from '../requests/failure';
import { sendOnce } from '../requests/send-once';
import { knownIds, targetOf, tierOf } from './catalogue';
import { loadClient } from './clients';
import { listModels, NoModelList } from './list-models';
import { type Provider, requireKey, splitRef } from './providers';

const LIST_SECONDS = 15;
const SILENCE_SECONDS = 30;
const FEW_TOKENS = 16;
/** This many models are tried from each source, since a key may not reach every model and a list may be outdated. */
const MOST_MODELS = 2;
/** These failures come after the provider has accepted the key, and a chat would wait them out or adapt to them. */
const PAST_THE_KEY: Failure['kind'][] = ['throttled', 'overloaded', 'crowded', 'adjustable'];
const NOT_FOR_CHAT = /embed|rerank|whisper|\btts\b/i;

async function askBriefly(given: Provider, id: string, signal: AbortSignal): Promise<Failure | null> {
  const target = targetOf({ ...given, settings: { silenceSeconds: SILENCE_SECONDS, ...given.settings } }, id);
  const brief = { ...target, maxTokens: FEW_TOKENS, model: { ...target.model, maxTokens: FEW_TOKENS } };
  const { failure } = await sendOnce(await loadClient(target.model.api), brief, {
    model: target.info.ref,
    thinking: 'off',
    system: 'Be brief.',
    history: [{ role: 'user', text: 'Say OK.' }],
    tools: [],
    signal,
    urgent: true,
    onDelta: () => {},
    onRetry: () => {},
    onWarning: () => {},
  });
  signal.throwIfAborted();
  return failure;
}

/** Lists the models of the lower tiers, which nearly every account has, and then the cheapest models. */
function fromCatalogue(provider: Provider): string[] {
  const { low, med } = provider.service?.tiers ?? {};
  const priceOf = (id: string): number => targetOf(provider, id).info.price?.output ?? Number.MAX_VALUE;
  const prices = new Map(knownIds(provider).map((id) => [id, priceOf(id)]));
  const cheapest = [...prices].toSorted(([, a], [, b]) => a - b).map(([id]) => id);
  return [...(low && med ? [low, med] : (provider.service?.tryFirst ?? [])), ...cheapest.slice(0, MOST_MODELS)];
}

/** Lists a few of the server's chat models. Returns null if there is no list but the user has named a model. */
async function fromServer(provider: Provider, hasNamed: boolean): Promise<string[] | null> {
  try {
    const ids = (await listModels(provider, LIST_SECONDS)).map(({ id }) => id);
    return ids.filter((id) => !NOT_FOR_CHAT.test(id)).slice(0, MOST_MODELS);
  } catch (error) {
    if (hasNamed) return null;
    const hint = error instanceof NoModelList ? " If the server has no list of models, enter a model's id." : '';
    throw new ProblemError(messageOf(error) + hint, 'models');
  }
}

/**
 * Asks a model for a few tokens, with `key` or with the provider's own, because many servers list their models to anyone.
 * `inUse` is the default model, which may be another provider's.
 */
export async function testProvider(
  saved: Provider,
  inUse: string | null,
  { key, signal = new AbortController().signal }: { key?: string; signal?: AbortSignal } = {},
): Promise<ProviderTest> {
  const given = key?.trim();
  const provider: Provider = given ? { ...saved, key: given, keySource: 'memory', signIn: null, ready: true } : saved;
  requireKey(provider);
  const { providerId, id: usual } = splitRef(inUse ?? '');
  const typed = Object.keys(provider.settings.models ?? {}).filter((id) => !NOT_FOR_CHAT.test(id));
  const named = [...new Set([...(providerId === provider.id ? [usual] : []), ...typed])].slice(0, MOST_MODELS);
  const listed = provider.official ? null : await fromServer(provider, named.length > 0);
  const offered = provider.official ? fromCatalogue(provider) : (listed ?? []);

  const refusals = new Map<string, Failure>();
  for (const id of new Set([...named, ...offered])) {
    const failure = await askBriefly(provider, id, signal);
    const ref = `${provider.id}/${id}`;
    // The catalogue's cheapest model is good enough for a test, but is not suggested for real work.
    const med = provider.service?.tiers?.med ?? '';
    const suggested = named.includes(id) || listed || refusals.has(med) ? ref : tierOf(provider, 'med');
    if (!failure) {
      const missed = [...named, med].find((each) => refusals.has(each));
      const note = missed && `${id} answered, but ${missed} did not. ${refusals.get(missed)?.problem.message}`;
      return { suggested, ...(note && { note }) };
    }
    // A wrong key is refused at once, whereas a server may take minutes to load a model.
    if (PAST_THE_KEY.includes(failure.kind) || (failure.kind === 'unresponsive' && listed)) {
      return { suggested, note: `The connection was accepted, but no reply came. ${failure.problem.message}` };
    }
    refusals.set(id, failure);
    if (failure.kind === 'unresponsive') break;
  }
  const [first] = refusals.values();
  if (first) {
    // The key may be good for other models, and the form has no list to choose one from.
    const mayHaveOthers = named.length === 0 && (first.blame === 'no-model' || first.blame === 'request');
    const hint = mayHaveOthers
      ? ` Muster tried ${[...refusals.keys()].join(', ')}. To try another, enter it among the provider's model ids.`
      : '';
    throw new ProblemError(first.problem.message + hint, 'models');
  }
  return {
    suggested: null,
    note: `${provider.name} lists no model to try. Add one to the server, or enter a model's id.`,
  };
}
