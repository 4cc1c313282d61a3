import { BUILT_IN } from '../../../src-shared/settings/models';
import type { Engine } from '../../orchestrator/engine';
import { ProviderEditor } from '../../orchestrator/providers/editor';
import { saveProvider, usesOf } from '../../orchestrator/providers/uses';
import type { HandlersFor } from '../handler';
import type { Host } from '../host';

export function modelHandlers(engine: Engine, host: Host): HandlersFor<'providers' | 'models' | 'builtin'> {
  const { models, settings, fetch } = engine.services;
  const { builtIn } = models;
  const editor = new ProviderEditor(settings, host.keychain, fetch);
  const otherFiles = (path?: string): string[] => settings.current().builtin.files.filter((file) => file !== path);
  return {
    'providers.list': () => models.providers(),
    'providers.save': (form) => saveProvider(engine, editor, form),
    'providers.cancel': ({ provider }) => editor.cancel(provider),
    'providers.uses': ({ provider, renaming }) => usesOf(engine, provider, renaming),
    'providers.remove': ({ provider }) => editor.remove(provider),
    'providers.chooseFile': () => host.chooseFile({ name: 'JSON files', extension: 'json' }),
    'providers.removeKey': ({ provider }) => host.keychain.remove(provider),
    'providers.test': ({ provider }) => models.test(provider),
    'models.list': () => models.list(),
    'models.describe': ({ model }) => models.describe(model),
    'providers.detect': () => models.detect(),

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
