import { homedir } from 'node:os';
import { dirname, isAbsolute, join } from 'node:path';
import type { OutsideAgent } from '../../../models/outside/outside-agent';
import type { Environment } from '../../../terminals/environment';
import { HABITS } from '../../../terminals/outside/habits';
import { statePathsOf } from '../../../terminals/outside/state-paths';
import { existingPath, isFolder, isWithin } from '../../../terminals/paths';
import type { AgentState } from '../../../terminals/program';

const CLAUDE_SIGN_IN = 'CLAUDE_SECURESTORAGE_CONFIG_DIR';
const CLAUDE_LOCKS = ['.oauth_refresh.lock', '.oauth_refresh.lock.owner', '.storage-write.lock'];

/** Describes an agent's state for the sandbox. `environment` holds the variables that the agent is to have. */
export function stateOf(
  { known, settings }: OutsideAgent,
  environment: Partial<Environment>,
  keptIn: string | null,
): AgentState {
  const paths = statePathsOf(known, settings.stateDirs, environment);
  // The user marks a file as a sign-in by listing it beside the folder that holds it.
  const marked = paths.filter(
    (path) => existingPath(path) && !isFolder(path) && paths.some((dir) => isWithin(dir, dirname(path))),
  );
  if (!known) {
    const isUnmarked = paths.length > 0 && marked.length === 0;
    const limit = 'A sign-in that it renews is not saved for you, unless its "stateDirs" also lists that file.';
    return { paths, keptIn, signIns: marked, limits: isUnmarked ? [limit] : [] };
  }

  const { folders, sessions, renames, ...habits } = HABITS[known.id];
  const usual = statePathsOf(known, undefined, environment);
  const [first = ''] = usual;
  const inFirst = (names: readonly string[]): string[] =>
    paths.includes(first) ? names.map((name) => join(first, name)) : [];
  const signIns = [...new Set([...inFirst(habits.signIns), ...marked])];
  const guarded = inFirst(habits.guarded).filter((path) => !signIns.includes(path));
  const isUnsaved = signIns.length === 0 && guarded.some(existingPath);
  const limit = `It cannot save its sign-in, since that file can name programs to run. If it renews a token, sign in again with \`${known.signIn}\`.`;
  const moves = folders.map(({ variable, below }, index) => ({
    path: usual[index] ?? '',
    variable,
    namesParent: below !== '',
  }));
  const state = { paths, keptIn, signIns, guarded, sessions, renames, moves, limits: isUnsaved ? [limit] : [] };

  const { CLAUDE_CONFIG_DIR: moved = '', GOOGLE_APPLICATION_CREDENTIALS: key = '' } = environment;
  if (known.id === 'gemini' && isAbsolute(key)) return { ...state, guarded: [...guarded, key] };
  if (known.id !== 'claude') return state;
  return {
    ...state,
    guarded: moved ? guarded : [...guarded, join(homedir(), '.claude.json')],
    signInVariable: CLAUDE_SIGN_IN,
    // The name of the keychain's entry depends on this folder, and an empty value stands for the usual one.
    keychain: {
      variables: { [CLAUDE_SIGN_IN]: environment[CLAUDE_SIGN_IN] ?? moved },
      locks: [`${first}.lock`, ...inFirst(CLAUDE_LOCKS)],
    },
  };
}
