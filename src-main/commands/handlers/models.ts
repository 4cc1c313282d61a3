import { dialog } from 'electron';
import { BUILT_IN } from '../../../src-shared/settings/models';
import type { HandlersFor } from '../../app/ipc';
import type { Keychain } from '../../app/keychain';
import type { Engine } from '../../orchestrator/engine';
import { ProviderEditor } from '../../orchestrator/providers/editor';
import { saveProvider, usesOf } from '../../orchestrator/providers/uses';

async function chooseFile(name: string, extension: string): Promise<string | undefined> {
  const filters = [{ name, extensions: [extension] }];
  return (await dialog.showOpenDialog({ properties: ['openFile'], filters })).filePaths[0];
}

export function modelHandlers(engine: Engine, keychain: Keychain): HandlersFor<'providers' | 'models' | 'builtin'> {
  const { models, settings, fetch } = engine.services;
  const { builtIn } = models;
  const editor = new ProviderEditor(settings, keychain, fetch);
  const otherFiles = (path?: string): string[] => settings.current().builtin.files.filter((file) => file !== path);
  return {
    'providers.list': () => models.providers(),
    'providers.save': (form) => saveProvider(engine, editor, form),
    'providers.cancel': ({ provider }) => editor.cancel(provider),
    'providers.uses': ({ provider, renaming }) => usesOf(engine, provider, renaming),
    'providers.remove': ({ provider }) => editor.remove(provider),
    'providers.chooseFile': async () => (await chooseFile('JSON files', 'json')) ?? null,
    'providers.removeKey': ({ provider }) => keychain.remove(provider),
    'providers.test': ({ provider }) => models.test(provider),
    'models.list': () => models.list(),
    'providers.detect': () => models.detect(),

    'builtin.status': () => builtIn.status(),
    'builtin.download': ({ id }) => builtIn.download(id),
    'builtin.cancel': () => builtIn.cancelDownload(),
    async 'builtin.chooseFile'() {
      const path = await chooseFile('GGUF models', 'gguf');
      if (path === undefined) return null;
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
