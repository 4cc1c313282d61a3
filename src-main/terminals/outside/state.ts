import { hash } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { messageOf, ProblemError } from '../../../src-shared/problem';
import type { ShellContext } from '../launcher';
import { existingPath, existingPaths, isFolder, isWithin } from '../paths';
import type { AgentState } from '../program';
import { shortPath } from '../sandboxes/hidden-paths';
import { whyNotState } from './state-paths';

const SETTINGS_FILE = /\.(jsonc?|ya?ml|toml)$/;
const DATABASE = /\.(db|sqlite3?)$/;
const DATABASE_JOURNALS = ['-wal', '-shm', '-journal'];
const CURE = 'Correct its "stateDirs" in Settings → Models.';

/** One of the user's state folders, as a confined agent is to see it. */
export interface StateFolder {
  /** The folder's path, without links. */
  path: string;
  /** The private folder that takes the agent's writes. */
  kept: string;
  /** The names of the user's entries that the agent sees, and of those that it does not. */
  shown: string[];
  withheld: string[];
}

/** A file that the agent is given as it is, so that no copy of it is ever made. */
export interface StateFile {
  /** Where the agent looks for the file. Only its last part may be a link. */
  path: string;
  real: string;
  access: 'read' | 'write';
}

export interface PreparedState {
  /** The private folder that holds each folder's `kept`. */
  kept: string;
  folders: StateFolder[];
  files: StateFile[];
  limits: string[];
}

/** Checks an agent's state, and makes the folders that it lacks, as the agent itself would at its first start. */
export function prepareState(state: AgentState, { spec, folder }: ShellContext, musterHome: string): PreparedState {
  const project = spec.original ?? spec.root;
  for (const path of state.paths) {
    const why = whyNotState(path, musterHome, project);
    if (why) throw new ProblemError(`The agent cannot keep its state in ${path}, which ${why}. ${CURE}`, 'models');
  }
  const { signIns = [], guarded = [] } = state;
  for (const path of state.paths) if (!signIns.includes(path) && !SETTINGS_FILE.test(path)) makeStateFolder(path);

  const keptIn = state.keptIn ?? mkdtempSync(join(folder.path, 'state-'));
  mkdirSync(keptIn, { recursive: true, mode: 0o700 });
  const kept = realpathSync.native(keptIn);
  const all = existingPaths(state.paths).filter(isFolder);
  const outermost = all.filter((path) => !all.some((other) => other !== path && isWithin(other, path)));
  const files = [...new Set([...state.paths, ...guarded, ...signIns])].flatMap((named): StateFile[] => {
    const [real, parent] = [existingPath(named), existingPath(dirname(named))];
    if (!real || !parent || isFolder(real)) return [];
    const path = outermost.includes(parent) ? join(parent, basename(named)) : real;
    return [{ path, real, access: signIns.includes(named) ? 'write' : 'read' }];
  });
  const folders = outermost.map((path): StateFolder => {
    const own = join(kept, hash('sha256', path).slice(0, 16));
    mkdirSync(own, { recursive: true, mode: 0o700 });
    const names = readdirSync(path).filter((name) => !files.some((file) => file.path === join(path, name)));
    // A journal of the user's would corrupt the agent's copy of the database, even one that appears only later.
    const journals = names
      .filter((name) => DATABASE.test(name))
      .flatMap((name) => DATABASE_JOURNALS.map((end) => name + end));
    const withheld = [...new Set([...names.filter((name) => state.sessions?.test(name)), ...journals])];
    return { path, kept: own, shown: names.filter((name) => !withheld.includes(name)), withheld };
  });
  const inProject = outermost
    .filter((path) => isWithin(project, path))
    .map((path) => `Its changes in ${shortPath(path)} do not reach the project, because it keeps its state there.`);
  return { kept, folders, files, limits: [signInLimit(files), ...(state.limits ?? []), ...inProject] };
}

function signInLimit(files: readonly StateFile[]): string {
  const verbs = files.some(({ access }) => access === 'write') ? 'read and replace' : 'read';
  return `Its own commands can ${verbs} its sign-in.`;
}

function makeStateFolder(path: string): void {
  try {
    if (!existsSync(path)) mkdirSync(path, { recursive: true, mode: 0o700 });
  } catch (error) {
    throw new ProblemError(`The agent's folder ${path} cannot be made (${messageOf(error)}). ${CURE}`, 'models');
  }
}
