import { homedir } from 'node:os';
import { isAbsolute, join, resolve } from 'node:path';
import { type KnownAgent, KNOWN_AGENTS } from '../../../src-shared/settings/outside-agents';
import type { Environment } from '../environment';
import { existingPath, expandHome, isWithin } from '../paths';
import { HABITS } from './habits';

/** Returns an agent's state folders and files. A known agent's usual folder is where its variable has moved it. */
export function statePathsOf(
  known: KnownAgent | null,
  stateDirs: readonly string[] | undefined,
  environment: Partial<Environment>,
): string[] {
  const folders = known ? HABITS[known.id].folders : [];
  return (stateDirs ?? known?.stateDirs ?? []).map((entry) => {
    const path = resolve(expandHome(entry));
    const movable = folders.find(({ usual }) => expandHome(usual) === path);
    const moved = expandHome((movable && environment[movable.variable]) ?? '');
    return movable && isAbsolute(moved) ? resolve(moved, movable.below) : path;
  });
}

/** Returns the known agents' folders, and their sign-in files, which may be links that lead out of the folders. */
export function knownStatePaths(environment: Partial<Environment>): string[] {
  return KNOWN_AGENTS.flatMap((known) => {
    const paths = statePathsOf(known, undefined, environment);
    const { signIns, guarded } = HABITS[known.id];
    return [...paths, ...[...signIns, ...guarded].map((name) => join(paths[0] ?? '', name))];
  });
}

/** Says why a path cannot be an agent's state, which is hidden from all other programs, or returns null if it can. */
export function whyNotState(entry: string, musterHome: string, project?: string): string | null {
  const real = (path: string): string => existingPath(path) ?? path;
  const path = real(entry);
  if (isWithin(path, real(homedir()))) return 'holds your whole home folder';
  if (isWithin(path, real(musterHome)) || isWithin(real(musterHome), path)) return "overlaps Muster's own folder";
  return project && real(project) === path ? 'is the project itself' : null;
}
