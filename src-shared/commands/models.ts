import { z } from 'zod';
import type {
  BuiltInStatus,
  LocalServer,
  ModelInfo,
  ProviderInfo,
  ProviderTest,
  ProviderUses,
} from '../settings/models';
import { providerFormSchema } from '../settings/provider-form';
import { command, id, none } from './command';

export const modelCommands = {
  'providers.list': command<ProviderInfo[]>()(none),
  /** Tests the provider first, and saves it only if it works. */
  'providers.save': command<ProviderTest>()(providerFormSchema),
  /** Ends the test that `providers.save` is making of this provider, which is then not saved. */
  'providers.cancel': command()(z.object({ provider: id })),
  'providers.uses': command<ProviderUses>()(z.object({ provider: id, renaming: z.boolean() })),
  /** Takes the provider's entry out of the settings, and its secrets out of the keychain. */
  'providers.remove': command()(z.object({ provider: id })),
  'providers.removeKey': command()(z.object({ provider: id })),
  /** Makes a real request, and fails with the cause. */
  'providers.test': command<ProviderTest>()(z.object({ provider: id })),
  /** Asks for a file of credentials. Returns null if none was chosen. */
  'providers.chooseFile': command<string | null>()(none),
  /** Returns the models of every provider that is ready. */
  'models.list': command<ModelInfo[]>()(none),
  /** Fails when no provider offers the model, with a message that says what to do. */
  'models.describe': command<ModelInfo>()(z.object({ model: z.string() })),
  /** Finds Ollama, LM Studio and llama.cpp, if they are running. */
  'providers.detect': command<LocalServer[]>()(none),

  'builtin.status': command<BuiltInStatus>()(none),
  /** Downloads a model and returns its name, or null if that was cancelled or failed. The status tells which. */
  'builtin.download': command<string | null>()(z.object({ id })),
  'builtin.cancel': command()(none),
  /** Asks for a GGUF file, and returns its model's name, or null if none was chosen. */
  'builtin.chooseFile': command<string | null>()(none),
  /** Deletes a download. A file that the user chose is only forgotten. */
  'builtin.remove': command()(z.object({ id })),
};
