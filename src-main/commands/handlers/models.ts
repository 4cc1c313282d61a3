import { ProblemError } from '../../../src-shared/problem';
import { BUILT_IN } from '../../../src-shared/settings/models';
import type { Engine } from '../../orchestrator/engine';
import { ProviderEditor } from '../../orchestrator/providers/editor';
import { checkAgent } from '../../orchestrator/providers/outside/check-agent';
import { listOffers, offeredAgents } from '../../orchestrator/providers/outside/offers';
import { saveProvider, usesOf } from '../../orchestrator/providers/uses';
import type { HandlersFor } from '../handler';
import type { Host } from '../host';

export function modelHandlers(engine: Engine, host: Host): HandlersFor<'providers' | 'models' | 'builtin' | 'outside'> {
  const { models, settings, fetch } = engine.services;
  const { builtIn } = models;
  const editor = new ProviderEditor(settings, host.keychain, fetch);
  const otherFiles = (path?: string): string[] => settings.current().builtin.files.filter((file) => file !== path);
  return {
    'providers.list': () => models.providers(),
    'providers.save': (form) => saveProvider(engine, form, () => editor.save(form)),
    'providers.cancel': ({ provider }) => editor.cancel(provider),
    'providers.uses': ({ provider, renaming }) => usesOf(engine, provider, renaming),
    'providers.remove': ({ provider }) => editor.remove(provider),
    'providers.chooseFile': () => host.chooseFile({ name: 'JSON files', extension: 'json' }),
    'providers.removeKey': ({ provider }) => host.keychain.remove(provider),
    'providers.test': ({ provider }) => models.test(provider),
    'models.list': () => models.list(),
    'models.describe': ({ model }) => models.describe(model),
    'providers.detect': () => models.detect(),

    'outside.list': () => listOffers(models),
    async 'outside.connect'({ id }) {
      const agent = offeredAgents(models).find((offered) => offered.id === id);
      if (!agent) throw new ProblemError(`There is no outside agent "${id}". Add it in Settings → Models.`, 'models');
      // An agent that the user removes during its check must not come back.
      const wasAdded = models.outside(id) !== null;
      const check = await checkAgent(engine.services, agent, new AbortController().signal);
      if (check.signIn !== 'missing' && !wasAdded) settings.set(['providers', id], agent.settings);
      return check;
    },
    'outside.save': (form) =>
      saveProvider(engine, form, () =>
        editor.saveAgent(form, (agent, signal) => checkAgent(engine.services, agent, signal)),
      ),

    'builtin.status': () => builtIn.status(),
    'builtin.download': ({ id }) => builtIn.download(id),
    'builtin.cancel': () => builtIn.cancelDownload(),
    async 'builtin.chooseFile'() {
      const path = await host.chooseFile({ name: 'GGUF models', extension: 'gguf' });
      if (path === null) return null;
      const ref = await builtIn.nameFor(path);
      settings.set(['builtin', 'files'], [...otherFiles(path), path]);
      return ref;
    },
    async 'builtin.remove'({ id }) {
      const model = builtIn.status().models.find((candidate) => candidate.id === id);
      await builtIn.remove(id);
      if (model) settings.set(['builtin', 'files'], otherFiles(model.path));
      if (settings.current().model === `${BUILT_IN}/${id}`) settings.set(['model'], null);
    },
  };
}
