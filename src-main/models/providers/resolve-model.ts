import { AGENTS_OWN_MODEL, howToAdd } from '../../../src-shared/settings/outside-agents';
import type { Settings } from '../../../src-shared/settings/settings';
import type { Models } from '../models';
import { knownIds, tierOf } from './catalogue';
import { type Provider, splitRef } from './providers';
import type { Tier } from './services';

interface Choices {
  /** The providers that are ready. */
  providers: readonly Provider[];
  tiers: Settings['tiers'];
  /** The refs that servers have listed. */
  listed: { has(ref: string): boolean };
  /** The refs of the models that run inside the app. */
  builtIn: readonly string[];
}

const TIERS = new Map<string, Tier>([
  ['low', 'low'],
  ['med', 'med'],
  ['medium', 'med'],
  ['high', 'high'],
]);
const ALIASES = new Map<string, Tier>([
  ['haiku', 'low'],
  ['sonnet', 'med'],
  ['opus', 'high'],
  ['fable', 'high'],
]);

/** A model's name alone never hands the work to an outside agent, unless the work is with that agent already. */
function within({ providers }: Choices, inherited: string): Provider[] {
  return providers.filter(({ id, kind }) => kind !== 'acp' || id === splitRef(inherited).providerId);
}

function byId(name: string, inherited: string, choices: Choices): string | null {
  const { providers, listed, builtIn } = choices;
  if (builtIn.includes(name)) return name;
  const named = splitRef(name);
  if (named.id && providers.some(({ id }) => id === named.providerId)) return name;
  if (providers.some(({ id, kind }) => kind === 'acp' && id === name)) return `${name}/${AGENTS_OWN_MODEL}`;
  const offers = within(choices, inherited)
    .filter((provider) => knownIds(provider).includes(name) || listed.has(`${provider.id}/${name}`))
    .map(({ id }) => `${id}/${name}`);
  offers.push(...builtIn.filter((ref) => splitRef(ref).id === name));
  const beside = `${splitRef(inherited).providerId}/${name}`;
  return beside === inherited || offers.includes(beside) ? beside : (offers[0] ?? null);
}

/** Strips a model's name of its vendor, date and punctuation, and sorts its words, which products order differently. */
function plainName(name: string): string {
  const plain = name
    .toLowerCase()
    .replace(/\s*\(.*\)$/, '')
    .replace(/^.*\/|^(\w+\.)?anthropic\./, '')
    .replace(/-v\d:\d$/, '')
    .replace(/[-@](\d{8}|\d{4}-\d\d-\d\d|preview)$/, '');
  const words = plain.match(/[a-z]+/g) ?? [];
  return [...words.toSorted(), ...(plain.match(/\d+/g) ?? [])].join(' ');
}

/** Finds a model by a name as another product writes it, such as Copilot's `Claude Sonnet 4.6 (copilot)`. */
function byLikeness(name: string, inherited: string, choices: Choices): string | null {
  const providers = within(choices, inherited);
  const wanted = plainName(name);
  const { providerId, id } = splitRef(inherited);
  const isBare = !name.includes('/');
  if (isBare && plainName(id) === wanted) return inherited;
  const beside = providers.filter((provider) => provider.id === providerId);
  // A name with a provider that is not set up must not send the work to some other provider.
  const offers = [...beside, ...(isBare ? providers : [])].flatMap((provider) =>
    knownIds(provider)
      .filter((known) => plainName(known) === wanted)
      .toSorted((a, b) => a.length - b.length)
      .map((known) => `${provider.id}/${known}`),
  );
  return offers[0] ?? null;
}

/** A tier or an alias never moves the work to another provider unless the user's own `tiers` say so. */
function byName(name: string, inherited: string, choices: Choices): string | null {
  const word = name.toLowerCase();
  if (word === 'inherit') return inherited;
  const tier = TIERS.get(word) ?? ALIASES.get(word);
  if (!tier) return byId(name, inherited, choices) ?? byLikeness(name, inherited, choices);

  const provider = choices.providers.find(({ id }) => id === splitRef(inherited).providerId);
  const usual = provider ? tierOf(provider, tier) : null;
  const setting = choices.tiers[tier];
  const chosen = setting ? byId(setting, inherited, choices) : null;
  if (ALIASES.has(word)) return usual?.includes(word) ? usual : chosen;
  return setting ? chosen : usual;
}

export function resolveModel(
  wanted: readonly string[],
  inherited: string,
  choices: Choices,
): ReturnType<Models['resolve']> {
  for (const name of wanted) {
    // Claude Code and Cursor put a model's options in brackets, as in `sonnet[1m]`.
    const model = byName(name.trim().replace(/\[.*\]$/, ''), inherited, choices);
    if (model) return { model, note: null };
  }
  const names = wanted.map((name) => `"${name}"`).join(' or ');
  const cures = new Set(wanted.flatMap((name) => howToAdd(splitRef(name.trim()).providerId) ?? []));
  const note = [`No model is set up for ${names}, so ${inherited} is used.`, ...cures].join(' ');
  return { model: inherited, note: names ? note : null };
}
