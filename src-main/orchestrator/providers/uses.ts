import { isBusy } from '../../../src-shared/conversations';
import { ProblemError } from '../../../src-shared/problem';
import type { ProviderUses } from '../../../src-shared/settings/models';
import type { ProviderForm } from '../../../src-shared/settings/provider-form';
import type { Engine } from '../engine';
import { renamedRef, settingsNaming } from './references';

/** Each project's agents are read from the disk, so only the latest projects are. */
const MOST_PROJECTS = 20;

/** Lists what depends on a provider. A model that is named by its id alone is not affected by a rename. */
export function usesOf({ services }: Engine, provider: string, renaming: boolean): ProviderUses {
  const { settings, agents, log, models } = services;
  const isItsRef = (name: string | null): boolean => name?.startsWith(`${provider}/`) ?? false;
  const isIts = (name: string): boolean =>
    isItsRef(name) ||
    models.outside(name)?.id === provider ||
    (!renaming && models.resolve([name], '').model === `${provider}/${name}`);
  const conversations = log.conversations();
  const projects = [...new Set(conversations.map(({ project }) => project))].slice(0, MOST_PROJECTS);
  const naming = [null, ...projects]
    .flatMap((project) => agents.list(project).agents)
    .filter((agent) => agent.models.some(isIts));
  return {
    settings: settingsNaming(settings.current()).flatMap(({ label, value }) => (isIts(value) ? [label] : [])),
    agents: [...new Map(naming.map(({ name, path }) => [path, { name, path }])).values()],
    conversations: conversations.filter(({ model }) => isItsRef(model)).map(({ title }) => title || 'Untitled'),
  };
}

/** Saves the form. After a rename, the conversations that use one of the provider's models are updated too. */
export async function saveProvider<Saved extends { id: string }>(
  engine: Engine,
  form: Pick<ProviderForm, 'id' | 'name'>,
  save: () => Promise<Saved>,
): Promise<Omit<Saved, 'id'>> {
  const { log } = engine.services;
  const from = form.name && form.name !== form.id ? form.id : null;
  if (from && log.conversations().some(isBusy)) {
    throw new ProblemError('A chat is at work, and would lose its model. Rename the provider when it has finished.');
  }
  const { id: to, ...result } = await save();
  for (const { id, model } of from ? log.conversations() : []) {
    if (!from || !model?.startsWith(`${from}/`)) continue;
    await engine.load(id);
    engine.conversation(id).update({ model: renamedRef(model, from, to) });
  }
  return result;
}
