import { isDeepStrictEqual } from 'node:util';
import type { ServerForm } from '../../../../src-shared/commands/integrations';
import { messageOf, ProblemError } from '../../../../src-shared/problem';
import { IN_KEYCHAIN, type McpTarget, serverName } from '../../../../src-shared/settings/mcp';
import type { SettingsFile } from '../../../storage/settings-file';
import { hostEnvironment } from '../../../terminals/environment';
import { userEnvironment } from '../../../terminals/login-environment';
import type { ServerVault } from '../server-vault';
import type { Dependents } from './dependents';
import {
  CLIENT_SECRET,
  type Entry,
  otherKeys,
  readEntries,
  readEntry,
  salvagedEntry,
  secretsOf,
  withSecrets,
  writeEntry,
} from './entries';
import { pastedEntries } from './pasted';
import { isReference, onlyLooksLikeVariable } from './placeholders';
import { readSecrets, vaultNames } from './secrets';

/** Adds, edits and removes the entries of `mcpServers`, and moves their secret values to the keychain. */
export class ServerEditor {
  constructor(
    private readonly settings: SettingsFile,
    private readonly vault: ServerVault,
    private readonly dependents: Dependents,
  ) {}

  async save(form: ServerForm): Promise<void> {
    const { key, name, target, client } = form;
    if (name !== key) this.#requireFree(name, key);
    const raw = key === null ? {} : this.settings.require().mcpServers[key];
    const old = (key !== null && this.#entry(key)) || salvagedEntry(raw, target);
    const oauth = client
      ? { ...old.oauth, clientId: client.id || undefined, callbackPort: client.port ?? undefined }
      : old.oauth;
    const edited = withSecrets({ ...old, target, oauth }, this.#valuesOf(form, old));
    const entry = readEntry(writeEntry(edited));
    requireSameReceiver(form, old);
    const keeping = this.#keepingOf(form, old);
    const [from, to] = [vaultNames(key ?? name, null), vaultNames(name, null)];
    const moved = key !== null && key !== name ? (['values', 'inputs', 'signIn'] as const) : [];

    // The claim holds off a renewal under the old name, which would spend the tokens that are being copied.
    using _claim = await this.vault.claim(from.signIn);
    // The old name keeps its secrets until the file has the new one, so that a failure half-way loses nothing.
    for (const part of moved) await this.vault.copy(from[part], to[part]);
    const before = this.vault.get(to.values);
    const written = { ...otherKeys(raw), ...writeEntry(await this.#putAway(name, entry, keeping)) };
    try {
      // The entry is moved in one write, so that a renamed server never runs under both names.
      const all = Object.entries({ ...this.settings.require().mcpServers, [key ?? name]: written });
      this.settings.set(
        ['mcpServers'],
        Object.fromEntries(all.map(([each, its]) => [each === key ? name : each, its])),
      );
    } catch (error) {
      // The entry still has its old address, which must not be sent the token that was meant for the new address.
      if (before) await this.vault.save(to.values, before.key, before.source === 'unprotected');
      throw error;
    }
    if (key === null) return;
    const isAnother = !isDeepStrictEqual(old.target, entry.target);
    try {
      if (isAnother) this.dependents.forgetAllowed(serverName(key));
      this.dependents.rename(serverName(key), serverName(name));
    } finally {
      for (const part of moved) await this.vault.remove(from[part]);
      if (isAnother) await this.vault.remove(to.signIn);
    }
  }

  async paste(json: string, unprotected: boolean): Promise<void> {
    const readings = readEntries(pastedEntries(json)).map((reading) => {
      try {
        if (!reading.entry) throw new ProblemError(reading.fault);
        this.#requireFree(reading.key, null);
        return reading;
      } catch (error) {
        throw new ProblemError(`Nothing was added, because of "${reading.key}". ${messageOf(error)}`);
      }
    });
    for (const { key, entry } of readings) {
      // Pasted text must not grant itself rights.
      const written = await this.#putAway(
        key,
        { ...entry, allowSubagentWrites: false },
        { unprotected, inFile: [], literal: [] },
      );
      this.settings.set(['mcpServers', key], writeEntry(written));
    }
  }

  async remove(key: string): Promise<void> {
    this.settings.set(['mcpServers', key], undefined);
    this.dependents.forgetAllowed(serverName(key));
    for (const name of Object.values(vaultNames(key, null))) await this.vault.remove(name);
  }

  #entry(key: string): Entry | null {
    return readEntries(this.settings.require().mcpServers).find((reading) => reading.key === key)?.entry ?? null;
  }

  #requireFree(key: string, replaced: string | null): void {
    const name = serverName(key);
    if (!name) throw new ProblemError('A name needs a letter from A to Z, or a digit.');
    const keys = Object.keys(this.settings.require().mcpServers);
    const rival = keys.find((other) => other !== replaced && serverName(other) === name);
    if (rival !== undefined) throw new ProblemError(`There is a server named "${rival}" already. Use another name.`);
  }

  /** Returns each secret's value from the form, or from the old entry if the form leaves it alone. */
  #valuesOf(form: ServerForm, old: Entry): Record<string, string> {
    const values = new Map<string, string>();
    for (const { name, value: typed } of secretsIn(form, old)) {
      const value = typed ?? secretsOf(old)[name];
      if (value === undefined) throw new ProblemError(`No value is saved for ${name}. Enter it.`);
      if (values.has(name)) throw new ProblemError(`${name} is given twice. Remove one.`);
      values.set(name, value);
    }
    return Object.fromEntries(values);
  }

  /** Decides where each value is kept. With no keyring, a value that outlasts quitting must go on doing so. */
  #keepingOf(form: ServerForm, old: Entry): Keeping {
    const secrets = secretsIn(form, old);
    const untouched = secrets.filter(({ value }) => value === null).map(({ name }) => name);
    const wasUnprotected = this.vault.get(vaultNames(form.key ?? form.name, null).values)?.source === 'unprotected';
    const canProtect = this.vault.canProtect();
    const unprotected = form.unprotected || (wasUnprotected && (!canProtect || untouched.length === secrets.length));
    const host = hostEnvironment([], userEnvironment());
    const literal = secrets.flatMap(({ name, value }) => (value && onlyLooksLikeVariable(value, host) ? [name] : []));
    return { unprotected, inFile: canProtect || unprotected ? [] : untouched, literal };
  }

  /** Saves the entry's secrets, and returns the entry as settings.json should hold it. */
  async #putAway(key: string, entry: Entry, { unprotected, inFile, literal }: Keeping): Promise<Entry> {
    const name = vaultNames(key, null).values;
    const saved = readSecrets(this.vault.get(name)?.key);
    const all = Object.entries(secretsOf(entry));
    const kept = all.filter(([, value]) => value === IN_KEYCHAIN).map(([each]) => each);
    const added = all.filter(
      ([each, value]) =>
        value !== IN_KEYCHAIN && (literal.includes(each) || !isReference(value)) && !inFile.includes(each),
    );
    const lockedAway = this.vault.isLocked(name) ? kept.filter((each) => saved[each] === undefined) : [];
    if (lockedAway.length > 0 && added.length > 0) {
      throw new ProblemError(
        `Nothing was saved, because ${lockedAway.join(' and ')} would be lost: the keyring is locked or missing. Unlock it and start Muster again, or enter every value.`,
      );
    }
    const values = [...Object.entries(saved).filter(([each]) => kept.includes(each)), ...added];
    if (lockedAway.length > 0) return entry;
    if (values.length === 0) await this.vault.remove(name);
    else await this.vault.save(name, JSON.stringify(Object.fromEntries(values)), unprotected);
    return withSecrets(entry, {
      ...secretsOf(entry),
      ...Object.fromEntries(added.map(([each]) => [each, IN_KEYCHAIN])),
    });
  }
}

interface Keeping {
  unprotected: boolean;
  /** The names whose values stay in settings.json, if that is where they are. */
  inFile: string[];
  /** The names whose values are secrets, although they look like references. */
  literal: string[];
}

/** The window never shows a saved value, so a value saved for one site goes to another only if it is typed again. */
function requireSameReceiver(form: ServerForm, old: Entry): void {
  const site = siteOf(form.target);
  const untouched = secretsIn(form, old).flatMap(({ name, value }) => (value === null ? [name] : []));
  if (site === null || site === siteOf(old.target) || untouched.length === 0) return;
  throw new ProblemError(
    `Nothing was saved, because ${untouched.join(' and ')} would go to another site, ${site}. Enter each again, or remove it.`,
  );
}

function siteOf(target: McpTarget): string | null {
  return 'url' in target ? (URL.parse(target.url)?.origin ?? target.url.trim()) : null;
}

function secretsIn({ secrets, client }: ServerForm, old: Entry): ServerForm['secrets'] {
  const value = client?.secret ?? null;
  const hasSecret = value === null ? CLIENT_SECRET in secretsOf(old) : value !== '';
  return hasSecret && client?.id !== '' ? [...secrets, { name: CLIENT_SECRET, value }] : secrets;
}
