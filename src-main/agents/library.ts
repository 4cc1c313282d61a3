import { join, resolve } from 'node:path';
import type {
  Agent,
  AgentCheck,
  AgentEntry,
  AgentFields,
  AgentListing,
  AgentText,
  Product,
} from '../../src-shared/agents';
import { ProblemError } from '../../src-shared/problem';
import { paced } from '../common/pacing';
import { defaultUserHome } from '../common/product-folders';
import { stampOf } from '../common/stamp';
import { writeWhole } from '../common/write-whole';
import { type BuiltIn, builtInState, installBuiltIns, readBuiltIns } from './built-ins';
import { applyFields } from './editing/apply-fields';
import { createFile, nameForCopy, pathForNew, readText, saveText } from './editing/editing';
import { inOwnWords } from './editing/own-text';
import { type Caller, dependentsOf, requireFreeName } from './editing/renaming';
import { makeFolder } from './files';
import { findDefinitions } from './finding/find';
import { dialectOfPath, type UserFolders } from './finding/folders';
import { buildListing } from './listing';
import { createLoader } from './loader';
import { claimedName, nameFromPath, nameKey } from './names';
import { checkAgent } from './parsing/parse';
import type { Dialect } from './parsing/reading';

const WATCH_INTERVAL_MS = 500;

/** Names match in any letter case. Check a `path` that comes from outside with `owns` before any other call. */
export interface AgentLibrary {
  /** Copies new built-ins and updates untouched ones. It leaves alone those that the user changed or deleted. */
  installBuiltIns(): void;
  /** Lists the agents that are on the disk now, sorted by name. */
  list(project: string | null): AgentListing;
  /** Parses a few files at a time. For 420 agents, this cuts a first `list`'s block from 300 ms or more to 45 ms. */
  preload(project: string | null): Promise<void>;
  find(project: string | null, name: string): Agent | null;
  /** Returns the shipped definition, whatever became of the user's copy. */
  builtIn(name: string): Agent | null;
  watch(project: string | null, onChange: () => void): Disposable;

  /** Whether the path is one of the library's files, including those that do not load. */
  owns(project: string | null, path: string): boolean;
  read(path: string): AgentText;
  /** Returns the other product whose folder holds the file, or null for a file in one of Muster's folders. */
  productOf(path: string): Product | null;
  /** Parses a text. `path` decides the dialect, and names an agent that does not name itself. */
  check(text: string, path?: string): AgentCheck;
  /** Sets fields in a text, which is empty for a new agent. Throws when the front matter does not parse. */
  applyFields(text: string, fields: AgentFields, path?: string): string;
  /** Throws when this text would rename the file's agent to the name of another. */
  requireFreeName(project: string | null, path: string, text: string): void;
  /** Returns a sentence for each thing that changes when this file's agent is renamed or deleted. */
  dependents(project: string | null, path: string, commands?: readonly Caller[]): string[];
  /** Saves only if the file is still at `version`, and returns whether it did. A null version expects no file. */
  save(path: string, text: string, version: string | null): boolean;
  /** Returns the path at which `create` would put this text, and throws what `create` would. */
  pathForNew(project: string | null, text: string): string;
  /**
   * Adds a file to the user's folder, never over a file or a name that is in use, and returns its path.
   * `from` is the file that the text was written for, if there was one.
   */
  create(project: string | null, text: string, from?: string): string;
  /** Copies an agent under a free name, and returns the copy's path. `text` stands in for what the file holds. */
  duplicate(project: string | null, path: string, text?: string): string;
  /** Tells whether this version of a built-in's file is as shipped. Returns null for any other file. */
  builtInState(path: string, version: string): AgentEntry['builtIn'];
  /** Puts the shipped text back in a built-in's file. */
  reset(path: string): void;
}

interface LibraryOptions extends Partial<Pick<UserFolders, 'userDir' | 'userHome'>> {
  home: string;
  builtInDir: string;
}

export function createAgentLibrary(options: LibraryOptions): AgentLibrary {
  const { home, builtInDir, userHome = () => null, userDir = userHome() ?? defaultUserHome() } = options;
  const dir = resolve(home, join('agent', 'agents'));
  const userFolders: UserFolders = { dir, userDir, userHome };
  const load = createLoader();
  let shipped: BuiltIn[] | undefined;
  const builtIns = (): BuiltIn[] => (shipped ??= readBuiltIns(builtInDir, dir));
  const list = (project: string | null, folders = userFolders): AgentListing =>
    buildListing(findDefinitions(folders, project), load, builtIns());
  const taken = (project: string | null): Set<string> => new Set(list(project).agents.map(({ name }) => nameKey(name)));
  const dialect = (path: string): Dialect => dialectOfPath(userFolders, path);
  const check = (text: string, path = ''): AgentCheck => checkAgent(text, path, dialect(path));
  const nameIn = (text: string, path: string): string => {
    const checked = check(text, path);
    return checked.ok ? checked.agent.name : (claimedName(text) ?? nameFromPath(path));
  };

  return {
    installBuiltIns() {
      const ownOnly = { ...userFolders, userHome: () => null };
      installBuiltIns(builtIns(), dir, (name) => named(list(null, ownOnly).agents, name) !== null);
    },
    list,
    async preload(project) {
      for (const file of findDefinitions(userFolders, project)) await paced(() => load(file));
    },
    find: (project, name) => named(list(project).agents, name),
    builtIn: (name) => named(builtIns(), name)?.agent() ?? null,
    watch: (project, onChange) => watch(userFolders, project, onChange),
    owns: (project, path) =>
      findDefinitions(userFolders, project).some((file) => file.path === path && 'stats' in file),
    read: readText,
    productOf(path) {
      const product = dialect(path);
      return product === 'muster' ? null : product;
    },
    check,
    applyFields: (text, fields, path = '') => applyFields(text, fields, path, dialect(path)),
    requireFreeName(project, path, text) {
      const name = nameIn(text, path);
      if (nameKey(name) !== nameKey(nameIn(readText(path).text, path))) requireFreeName(list(project), path, name);
    },
    dependents: (project, path, commands = []) => dependentsOf(list(project), path, commands),
    save: saveText,
    pathForNew: (project, text) => pathForNew(dir, text, taken(project)),
    create: (project, text, from = '') => createFile(dir, inOwnWords(text, from, dialect(from)), taken(project)),
    duplicate(project, path, text = readText(path).text) {
      const name = nameForCopy(dir, nameIn(text, path), taken(project));
      return createFile(dir, applyFields(inOwnWords(text, path, dialect(path)), { name }), taken(project));
    },
    builtInState: (path, version) => builtInState(builtIns(), path, version),
    reset(path) {
      const builtIn = builtIns().find((each) => each.path === path);
      if (!builtIn) throw new ProblemError(`${path} is not a built-in agent, so there is nothing to reset it to.`);
      makeFolder(dir);
      writeWhole(path, builtIn.bytes);
    },
  };
}

function named<Named extends { name: string }>(agents: readonly Named[], name: string): Named | null {
  return agents.find((agent) => nameKey(agent.name) === nameKey(name)) ?? null;
}

/** Polls, because the system's watchers miss folders that do not exist yet, the targets of links, and network disks. */
function watch(userFolders: UserFolders, project: string | null, onChange: () => void): Disposable {
  const look = (): string =>
    findDefinitions(userFolders, project)
      .map((file) => `${file.path} ${'stats' in file ? stampOf(file.stats) : file.fault}`)
      .join('\n');
  let last = look();
  const timer = setInterval(() => {
    const now = look();
    if (now === last) return;
    last = now;
    onChange();
  }, WATCH_INTERVAL_MS).unref();
  return { [Symbol.dispose]: () => clearInterval(timer) };
}
