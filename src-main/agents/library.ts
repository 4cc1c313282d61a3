import { join, resolve } from 'node:path';
import type { Agent, AgentCheck, AgentEntry, AgentFields, AgentListing, AgentText } from '../../src-shared/agents';
import { ProblemError } from '../../src-shared/problem';
import { applyFields } from './apply-fields';
import { type BuiltIn, builtInState, installBuiltIns, readBuiltIns } from './built-ins';
import { createFile, nameForCopy, pathForNew, readText, saveText } from './editing';
import { writeWhole } from './files';
import { findDefinitions, stampOf } from './find';
import { buildListing } from './listing';
import { createLoader } from './loader';
import { nameFromPath, nameKey } from './names';
import { checkAgent } from './parse';

const WATCH_INTERVAL_MS = 500;

/** Names match in any letter case. A call that takes a `path` from outside must come after `owns`. */
export interface AgentLibrary {
  /** Copies new built-ins and updates untouched ones. It leaves alone those that the user changed or deleted. */
  installBuiltIns(): void;
  /** What is on the disk now, by name. */
  list(project: string | null): AgentListing;
  find(project: string | null, name: string): Agent | null;
  /** The shipped definition, whatever became of the user's copy. */
  builtIn(name: string): Agent | null;
  watch(project: string | null, onChange: () => void): Disposable;

  /** Whether this is one of the library's files, loading or not. */
  owns(project: string | null, path: string): boolean;
  read(path: string): AgentText;
  /** `path` names an agent that does not name itself. */
  check(text: string, path?: string): AgentCheck;
  /** Keeps the rest of the text, which is empty for a new agent. Throws when its front matter does not parse. */
  applyFields(text: string, fields: AgentFields, path?: string): string;
  /** Saves only over `version`, and returns whether it did. Null expects no file. */
  save(path: string, text: string, version: string | null): boolean;
  /** Where `create` would put it. Throws what `create` would. */
  pathForNew(project: string | null, text: string): string;
  /** Adds a file to the user's folder, never over a file or a name that is in use, and returns its path. */
  create(project: string | null, text: string): string;
  /** `text` stands in for what the file holds. */
  duplicate(project: string | null, path: string, text?: string): string;
  /** Whether this version of a file is a built-in as shipped. Null for any other file. */
  builtInState(path: string, version: string): AgentEntry['builtIn'];
  /** Puts the shipped text back in a built-in's file. */
  reset(path: string): void;
}

interface LibraryOptions {
  home: string;
  builtInDir: string;
  /** The user's home folder, which is never read as a project's. */
  userDir?: string;
  /** The same, or null while other products' folders in it are not to be read. */
  userHome?: () => string | null;
}

export function createAgentLibrary({ home, builtInDir }: LibraryOptions): AgentLibrary {
  const dir = resolve(home, join('agent', 'agents'));
  const load = createLoader();
  let shipped: BuiltIn[] | undefined;
  const builtIns = (): BuiltIn[] => (shipped ??= readBuiltIns(builtInDir, dir));
  const list = (project: string | null): AgentListing => buildListing(findDefinitions(dir, project), load, builtIns());
  const taken = (project: string | null): Set<string> => new Set(list(project).agents.map(({ name }) => nameKey(name)));

  return {
    installBuiltIns: () => installBuiltIns(builtIns(), dir, () => taken(null)),
    list,
    find: (project, name) => named(list(project).agents, name),
    builtIn: (name) => named(builtIns(), name)?.agent() ?? null,
    watch: (project, onChange) => watch(dir, project, onChange),
    owns: (project, path) => findDefinitions(dir, project).some((file) => file.path === path && 'stats' in file),
    read: readText,
    check: (text, path = '') => checkAgent(text, path),
    applyFields,
    save: saveText,
    pathForNew: (project, text) => pathForNew(dir, text, taken(project)),
    create: (project, text) => createFile(dir, text, taken(project)),
    duplicate(project, path, text = readText(path).text) {
      const check = checkAgent(text, path);
      const name = nameForCopy(dir, check.ok ? check.agent.name : nameFromPath(path), taken(project));
      return createFile(dir, applyFields(text, { name }), taken(project));
    },
    builtInState: (path, version) => builtInState(builtIns(), path, version),
    reset(path) {
      const builtIn = builtIns().find((each) => each.path === path);
      if (!builtIn) throw new ProblemError(`${path} is not a built-in agent, so there is nothing to reset it to.`);
      writeWhole(path, builtIn.bytes);
    },
  };
}

function named<Named extends { name: string }>(agents: readonly Named[], name: string): Named | null {
  return agents.find((agent) => nameKey(agent.name) === nameKey(name)) ?? null;
}

/** Polls, because the system's watchers miss folders that do not exist yet, the targets of links, and network disks. */
function watch(dir: string, project: string | null, onChange: () => void): Disposable {
  const look = (): string =>
    findDefinitions(dir, project)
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
