import { existsSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import type { AgentCheck, AgentForm } from '../../../src-shared/commands/outside';
import { ProblemError } from '../../../src-shared/problem';
import { movesSecrets } from '../../../src-shared/settings/form-of-provider';
import { IN_KEYCHAIN } from '../../../src-shared/settings/mcp';
import { isCloud, type ProviderTest } from '../../../src-shared/settings/models';
import type { ProviderForm } from '../../../src-shared/settings/provider-form';
import { type ProviderSettings, providerSchema } from '../../../src-shared/settings/settings';
import { awsSecretKey } from '../../models/clouds/bedrock';
import type { SavedKeys } from '../../models/models';
import { type OutsideAgent, outsideAgentOf } from '../../models/outside/outside-agent';
import { headerKey } from '../../models/providers/headers';
import { type Environment, findProvider, infoOf, listProviders, type Provider } from '../../models/providers/providers';
import { testProvider } from '../../models/providers/test-provider';
import { isObject, type Json, readJsonObject } from '../../storage/json-file';
import type { SettingsFile } from '../../storage/settings-file';
import { entryOf } from './entry';
import { nameOf } from './names';
import { agentEntryOf } from './outside/agent-entry';
import { renamedRef, settingsNaming } from './references';

export interface KeyStore extends SavedKeys {
  save(name: string, key: string, unprotected: boolean): Promise<void>;
  remove(name: string): Promise<void>;
  /** This also moves a value that cannot be read. */
  move(from: string, to: string): Promise<void>;
  isLocked(name: string): boolean;
}

/** One of a provider's secrets. */
interface Secret {
  /** Returns the secret's name in the keychain, for a provider of this name. */
  nameFor: (provider: string) => string;
  /** What the user typed. It is empty when the saved value is to stay. */
  typed: string;
}

interface SecretChange {
  name: string;
  /** This is null for a new provider. */
  oldName: string | null;
  typed: string;
}

function secretsOf(form: ProviderForm): Secret[] {
  return [
    ...(form.signIn === 'key' ? [{ nameFor: (id: string) => id, typed: form.key }] : []),
    ...(form.signIn === 'access-keys' ? [{ nameFor: awsSecretKey, typed: form.secretAccessKey }] : []),
    ...form.headers
      .filter(({ secret }) => secret)
      .map(({ name, value }) => ({ nameFor: (id: string) => headerKey(id, name), typed: value })),
  ];
}

function savedNames(id: string, { headers = {} }: ProviderSettings): string[] {
  const secret = Object.entries(headers).filter(([, value]) => value.includes(IN_KEYCHAIN));
  return [id, awsSecretKey(id), ...secret.map(([name]) => headerKey(id, name))];
}

/** Adds, changes, renames and removes providers, in the settings and the keychain. */
export class ProviderEditor {
  /** The latest test of each provider's form. */
  readonly #tests = new Map<string, AbortController>();

  constructor(
    private readonly settings: SettingsFile,
    private readonly keys: KeyStore,
    private readonly send: typeof fetch,
    private readonly env: Environment = process.env,
  ) {}

  /** Tests the form's provider, and saves it only if it works. Settings that name its models follow a new name. */
  async save(form: ProviderForm): Promise<ProviderTest & { id: string }> {
    const providers = this.#providers();
    const old = form.id === null ? null : findProvider(providers, form.id);
    if (form.kind === 'acp' || old?.kind === 'acp')
      throw new ProblemError(
        'An outside agent has no address or key. Set it up under Outside agents in Settings → Models.',
      );
    const entry = entryOf(form, old ? this.#written(old.id) : {});
    const id = nameOf(form, providers);
    if (old && movesSecrets(form, infoOf(old), old.settings) && form.secretsGoTo !== form.baseUrl) {
      throw new ProblemError(
        'The new address is on another host. Tick the box to send it the key and secret headers that this provider has, or enter new ones.',
      );
    }
    const secrets = secretsOf(form).map(({ nameFor, typed }) => ({
      name: nameFor(id),
      oldName: old && nameFor(old.id),
      typed,
    }));

    const settings = { ...this.settings.current(), providers: { [id]: providerSchema.parse(entry) } };
    const keys: SavedKeys = {
      get: (wanted) => {
        const { typed, oldName } = secrets.find(({ name }) => name === wanted) ?? {};
        return typed ? { key: typed, source: 'memory' } : oldName ? this.keys.get(oldName) : null;
      },
    };
    const draft = findProvider(listProviders(settings, keys, this.env, this.send), id);
    const inUse = old && settings.model ? renamedRef(settings.model, old.id, id) : null;
    const test = new AbortController();
    if (old) this.#tests.set(old.id, test);
    const result =
      old && needsNoTest(old, draft) ? { suggested: null } : await testProvider(draft, inUse, { signal: test.signal });
    test.signal.throwIfAborted();

    // A key that an earlier provider left under the new name must not take effect.
    if (old?.id !== id) await this.#forget(savedNames(id, draft.settings));
    await this.#withSecrets(secrets, form.unprotected, () => {
      // A service that needs only its key needs no entry, whereas a cloud's entry says that it is to be used.
      const isBare = id === form.kind && !isCloud(id) && Object.keys(entry).length === 1;
      if (!isBare || old?.custom) this.settings.set(['providers', id], isBare ? undefined : entry);
    });
    if (old && old.id !== id) this.#rename(old.id, id);

    const unwanted = (old ? savedNames(old.id, old.settings) : []).filter(
      (held) => !secrets.some(({ name }) => name === held),
    );
    // A value that cannot be read now, as with a locked keyring, was not in the form, and is left where it is.
    await this.#forget(unwanted.filter((name) => !this.keys.isLocked(name)));
    return { ...result, id };
  }

  /** Checks the form's outside agent, and saves it unless the check throws. */
  async saveAgent(
    form: AgentForm,
    check: (agent: OutsideAgent, signal: AbortSignal) => Promise<AgentCheck>,
  ): Promise<AgentCheck & { id: string }> {
    const providers = this.#providers();
    const old = form.id === null ? null : findProvider(providers, form.id);
    if (old && old.kind !== 'acp') throw new ProblemError(`${old.name} is no outside agent.`);
    if (!old && !form.name) throw new ProblemError('Enter a name, by which tasks and settings will choose the agent.');
    const id = nameOf({ ...form, kind: 'acp', baseUrl: '' }, providers);
    const entry = agentEntryOf(form, old ? this.#written(old.id) : {});
    const test = new AbortController();
    this.#tests.set(old?.id ?? id, test);
    const result = await check(outsideAgentOf(id, providerSchema.parse(entry)), test.signal);
    test.signal.throwIfAborted();
    this.settings.set(['providers', id], entry);
    if (old && old.id !== id) this.#rename(old.id, id);
    return { ...result, id };
  }

  /** Cancels the test of a provider's form, so that the form is not saved. */
  cancel(id: string): void {
    this.#tests.get(id)?.abort(new ProblemError('It was cancelled, and nothing was saved.'));
  }

  /** Removes a provider. Whatever names its models is left as it is, and works again once a provider has that name. */
  async remove(id: string): Promise<void> {
    const { custom, settings } = findProvider(this.#providers(), id);
    if (custom) this.settings.set(['providers', id], undefined);
    for (const name of savedNames(id, settings)) await this.keys.remove(name);
  }

  #holds(name: string): boolean {
    return this.keys.get(name) !== null || this.keys.isLocked(name);
  }

  async #forget(names: string[]): Promise<void> {
    for (const name of names) if (this.#holds(name)) await this.keys.remove(name);
  }

  /** Restores the keychain if a step fails, because the new key would otherwise be sent to the old address. */
  async #withSecrets(changes: SecretChange[], unprotected: boolean, writeSettings: () => void): Promise<void> {
    const { keys } = this;
    const undo: (() => Promise<void>)[] = [];
    try {
      for (const { name, oldName, typed } of changes) {
        if (oldName && oldName !== name && this.#holds(oldName)) {
          await keys.move(oldName, name);
          undo.unshift(() => keys.move(name, oldName));
        }
        if (!typed) continue;
        const before = keys.get(name);
        await keys.save(name, typed, unprotected);
        if (before) undo.unshift(() => keys.save(name, before.key, before.source === 'unprotected'));
        else if (!keys.isLocked(name)) undo.unshift(() => keys.remove(name));
      }
      writeSettings();
    } catch (error) {
      for (const step of undo) await step();
      throw error;
    }
  }

  #providers(): Provider[] {
    return listProviders(this.settings.require(), this.keys, this.env, this.send);
  }

  /** Returns the provider's entry as the file has it, with any fields that this version does not know. */
  #written(id: string): Json {
    const { path } = this.settings.state();
    const { providers } = existsSync(path) ? readJsonObject(path) : {};
    const entry = isObject(providers) ? providers[id] : null;
    return isObject(entry) ? entry : {};
  }

  #rename(from: string, to: string): void {
    const settings = this.settings.current();
    for (const { path, value } of settingsNaming(settings)) {
      if (value.startsWith(`${from}/`)) this.settings.set(path, renamedRef(value, from, to));
      else if (value === from && settings.providers[from]?.kind === 'acp') this.settings.set(path, to);
    }
    this.settings.set(['providers', from], undefined);
  }
}

/** A new name or a new limit needs no test, so it can be saved while the server is off. */
function needsNoTest(old: Provider, draft: Provider): boolean {
  const connection = ({ key, headers, baseUrl, cloud, settings }: Provider): unknown => [
    { key, headers, baseUrl, cloud },
    { ...settings, maxConcurrent: null },
  ];
  const isChanged = old.id !== draft.id || old.settings.maxConcurrent !== draft.settings.maxConcurrent;
  return isChanged && old.ready && draft.ready && isDeepStrictEqual(connection(old), connection(draft));
}
