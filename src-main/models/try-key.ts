import { ProblemError } from '../../src-shared/problem';
import { attempt } from './attempt';
import { targetOf } from './catalogue';
import { loadClient } from './clients';
import type { Provider } from './providers';

const FEW_TOKENS = 16;
const SILENCE_SECONDS = 30;
/** A key may not reach every model, and a catalogue may list one that has been withdrawn. */
const MOST_MODELS = 3;

/** Some services list their models to anyone, and some to nobody. So the key is tried on the cheapest model. */
export async function tryKey(given: Provider): Promise<void> {
  const provider = { ...given, settings: { silenceSeconds: SILENCE_SECONDS, ...given.settings } };
  const targets = Object.keys({ ...provider.service?.models, ...provider.settings.models })
    .map((id) => targetOf(provider, id))
    .toSorted((a, b) => (a.info.price?.output ?? Number.MAX_VALUE) - (b.info.price?.output ?? Number.MAX_VALUE));
  let first: string | undefined;
  for (const target of targets.slice(0, MOST_MODELS)) {
    const brief = { ...target, maxTokens: FEW_TOKENS, model: { ...target.model, maxTokens: FEW_TOKENS } };
    const { failure } = await attempt(await loadClient(target.model.api), brief, {
      model: target.info.ref,
      thinking: 'off',
      system: 'Be brief.',
      history: [{ role: 'user', text: 'Say OK.' }],
      tools: [],
      signal: new AbortController().signal,
      urgent: true,
      onDelta: () => {},
      onRetry: () => {},
      onWarning: () => {},
    });
    if (!failure || failure.kind === 'throttled') return;
    first ??= failure.problem.message;
    if (failure.kind === 'unresponsive') break;
  }
  if (first) throw new ProblemError(first, 'models');
}
