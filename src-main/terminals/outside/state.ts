import { hash } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, realpathSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { messageOf, ProblemError } from '../../../src-shared/problem';
import type { Environment } from '../environment';
import type { ShellContext } from '../launcher';
import { existingPath, existingPaths, isFolder, isWithin, makeFolderWithin, placeOf } from '../paths';
import type { AgentState } from '../program';
import { shortPath } from '../sandboxes/hidden-paths';
import { lendSignIn, removeEntry } from './sign-in';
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

/** A file of the user's that the agent is given as it is, and never a copy of. */
export interface StateFile {
  /** Where the agent looks for the file. Only its last part may be a link. */
  path: string;
  real: string;
}

/** Disposing of this, once the agent has ended, saves a sign-in that it has renewed. */
export interface PreparedState extends Disposable {
  /** The private folder that holds each folder's `kept`. */
  kept: string;
  /** A private cache folder, for a sandbox that would otherwise give the agent a shared one. */
  cache: string;
  folders: StateFolder[];
  /** These are read-only. */
  files: StateFile[];
  /** The sign-ins of an agent that `renames`, which each sandbox has its own way to let it replace. */
  renamed: StateFile[];
  /** The folders through which the agent renews its sign-in. */
  writable: string[];
  variables: Environment;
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
  const missing = state.paths.filter((path) => !existsSync(path) && !SETTINGS_FILE.test(path));
  for (const path of missing) makeStateFolder(path);

  const keptIn = state.keptIn ?? mkdtempSync(join(folder.path, 'state-'));
  mkdirSync(keptIn, { recursive: true, mode: 0o700 });
  const kept = realpathSync.native(keptIn);
  const cache = makeKeptFolder(kept, 'cache');
  const all = existingPaths(state.paths).filter(isFolder);
  const outermost = all.filter((path) => !all.some((other) => other !== path && isWithin(other, path)));
  const files = [...new Set([...state.paths, ...guarded])].flatMap((named): StateFile[] => {
    const [real, path] = [existingPath(named), placeOf(named)];
    if (!real || isFolder(real) || signIns.includes(named)) return [];
    return [{ path: outermost.includes(dirname(path)) ? path : real, real }];
  });
  const given = [...files.map(({ path }) => path), ...signIns.map(placeOf)];
  const folders = outermost.map((path): StateFolder => {
    // A variable that moves the folder may name the one above it, so the folder keeps its name.
    const named = state.paths.find((each) => existingPath(each) === path) ?? path;
    const own = makeKeptFolder(kept, hash('sha256', path).slice(0, 16), basename(named));
    const names = readdirSync(path).filter((name) => !given.includes(join(path, name)));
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
  const lent = lendSignIns(state, folders, folder.owner);
  const signInLimit = `Its own commands can ${lent.writable.length + lent.renamed.length > 0 ? 'read and replace' : 'read'} its sign-in.`;
  return {
    ...lent,
    kept,
    cache,
    folders,
    files,
    limits: [signInLimit, ...(state.limits ?? []), ...inProject],
  };
}

/** Puts a link to each of the user's sign-ins in the kept folders, unless the agent `renames`. */
function lendSignIns(
  { signIns = [], renames, signInVariable }: AgentState,
  folders: readonly StateFolder[],
  scratch: string,
): Pick<PreparedState, 'renamed' | 'writable' | 'variables'> & Disposable {
  using loans = new DisposableStack();
  const lent: Pick<PreparedState, 'renamed' | 'writable' | 'variables'> = { renamed: [], writable: [], variables: {} };
  for (const named of signIns) {
    const [real, path] = [existingPath(named), placeOf(named)];
    const folder = folders.find((each) => isWithin(each.path, path));
    if (!folder || (real && isFolder(real))) continue;
    const link = join(folder.kept, relative(folder.path, path));
    if (!makeFolderWithin(folder.kept, dirname(link))) continue;
    // What is there is left from a crash, or from a sign-in that the user does not have.
    removeEntry(link);
    loans.defer(() => removeEntry(link));
    if (!real) continue;
    if (renames) lent.renamed.push({ path, real });
    else {
      const loan = loans.use(lendSignIn(real, link, scratch));
      lent.writable.push(loan.writable);
      if (signInVariable && named === signIns[0]) lent.variables[signInVariable] = loan.dir;
    }
  }
  const held = loans.move();
  return { ...lent, [Symbol.dispose]: () => held.dispose() };
}

function makeKeptFolder(kept: string, ...names: string[]): string {
  const path = join(kept, ...names);
  if (makeFolderWithin(kept, path)) return path;
  throw new ProblemError(`The agent's state is damaged, since ${path} is not a folder. Remove it, and try again.`);
}

function makeStateFolder(path: string): void {
  try {
    mkdirSync(path, { recursive: true, mode: 0o700 });
  } catch (error) {
    throw new ProblemError(`The agent's folder ${path} cannot be made (${messageOf(error)}). ${CURE}`, 'models');
  }
}
