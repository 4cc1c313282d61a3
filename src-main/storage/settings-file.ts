import { lstatSync, readlinkSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import Store from 'electron-store';
import type { SettingsState } from '../../src-shared/ipc';
import { describeIssues, messageOf, ProblemError } from '../../src-shared/problem';
import { type Settings, settingsSchema } from '../../src-shared/settings/settings';
import { realPath } from '../common/real-path';
import { stampOf } from '../common/stamp';
import { writeWhole } from '../common/write-whole';
import { settingsPath } from './home';
import { isObject, type Json, readJsonObject } from './json-file';
import { mistakenKeys } from './mistaken-keys';

/**
 * Keeps `settings.json`, which holds only what the user chose, and any keys that Muster does not know. Reading a
 * setting has no side effect: only `refresh` and `set` look at the file.
 */
export class SettingsFile {
  readonly #home: string;
  readonly #listeners = new Set<() => void>();
  #state: SettingsState;
  #stamp: string | null = null;

  constructor(home: string) {
    this.#home = home;
    this.#state = { settings: settingsSchema.parse({}), path: settingsPath(home), problem: null };
    this.refresh();
  }

  /** Reads the file again if it has changed, and then calls the listeners. */
  refresh(): void {
    const stamp = stampOf(statSync(this.#state.path, { bigint: true, throwIfNoEntry: false }));
    if (stamp === this.#stamp) return;
    const { path } = this.#state;
    this.#stamp = stamp;
    try {
      this.#state = { settings: parseSettings(this.#read()), path, problem: null };
    } catch (error) {
      const message = `${path} cannot be read: ${messageOf(error)}. Correct the file or remove it; Muster will not overwrite it.`;
      this.#state = { ...this.#state, problem: { message } };
    }
    for (const listener of this.#listeners) listener();
  }

  state(): SettingsState {
    return this.#state;
  }

  /** Returns the last values that could be read, so that a typo in the file does not end the work under way. */
  current(): Settings {
    return this.state().settings;
  }

  /** Returns the settings, or throws while the file cannot be read. */
  require(): Settings {
    const { settings, problem } = this.state();
    if (problem) throw new ProblemError(problem.message);
    return settings;
  }

  /** Sets the value at a path of keys, or removes it for `undefined`. */
  set(path: readonly string[], value: unknown): void {
    // An edit from outside must be kept, and a file that it has broken must not be overwritten.
    this.refresh();
    this.require();
    const next = withValue(this.#read(), path, value);
    try {
      parseSettings(next);
    } catch (error) {
      throw new ProblemError(`That setting was not saved. ${messageOf(error)}`);
    }
    // electron-store must not do this write: on a disk that fills up it would cut the file short, with no error.
    writeWhole(endOfLinks(this.#state.path), `${JSON.stringify(next, null, 2)}\n`, { mode: 0o600 });
    this.#stamp = null;
    this.refresh();
  }

  onChange(listener: () => void): Disposable {
    this.#listeners.add(listener);
    return { [Symbol.dispose]: () => void this.#listeners.delete(listener) };
  }

  #read(): Json {
    return new Store<Json>({
      cwd: this.#home,
      name: 'settings',
      clearInvalidConfig: false,
      accessPropertiesByDotNotation: false,
      // The library would take every file for UTF-8.
      deserialize: () => readJsonObject(this.#state.path),
    }).store;
  }
}

/** Throws an error that names each key that is wrong. */
function parseSettings(json: Json): Settings {
  const mistaken = mistakenKeys(settingsSchema, json);
  if (mistaken.length > 0) throw new Error(mistaken.join('; '));
  const parsed = settingsSchema.safeParse(json);
  if (!parsed.success) throw new Error(describeIssues(parsed.error));
  return parsed.data;
}

/** Follows links even to a file that does not exist yet, so that a link into the user's dotfiles stays a link. */
function endOfLinks(path: string): string {
  const isLink = lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink();
  return isLink ? endOfLinks(resolve(realPath(dirname(path)), readlinkSync(path))) : path;
}

function withValue(object: Json, [key, ...rest]: readonly string[], value: unknown): Json {
  if (key === undefined) return object;
  const { [key]: old, ...others } = object;
  const next = rest.length ? withValue(isObject(old) ? old : {}, rest, value) : value;
  return next === undefined ? others : { ...object, [key]: next };
}
