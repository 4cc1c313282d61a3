import { lstatSync, readdirSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { listSome } from '../../../../src-shared/text';
import type { Environment } from '../../environment';
import type { PreparedState } from '../../outside/state';
import { existingPath, existingPaths, placeOf } from '../../paths';
import type { AgentState } from '../../program';
import { shortPath } from '../hidden-paths';
import type { PathRule } from './profile';

const KEYCHAIN = 'It can open your login keychain, which holds its sign-in, and so can its commands.';

export interface StateRules {
  rules: PathRule[];
  variables: Environment;
  limits: string[];
}

/**
 * Returns what shows an agent its state on macOS, where nothing can be mounted. The user's folders are read-only, and
 * the agent's own variables lead it to its kept folders, which hold links to the user's settings.
 */
export function stateRules(state: AgentState, prepared: PreparedState, allowed: readonly PathRule[]): StateRules {
  const { kept, folders, files, renamed, writable } = prepared;
  const variables: Environment = { XDG_CACHE_HOME: prepared.cache, ...prepared.variables };
  const limits = [...prepared.limits];
  const rules: PathRule[] = [
    ...folders.map(({ path }): PathRule => ({ access: 'read', path })),
    ...files.map(({ real }): PathRule => ({ access: 'read', path: real })),
    // Seatbelt may know a file that has two hard links by either name.
    ...[kept, ...writable, ...existingPaths(state.signIns ?? [])].map((path): PathRule => ({ access: 'write', path })),
  ];
  const moved = folders.filter((folder) => {
    const move = state.moves?.find(({ path }) => existingPath(path) === folder.path);
    if (!move) return false;
    variables[move.variable] = move.namesParent ? dirname(folder.kept) : folder.kept;
    const beside = [...files, ...renamed].filter(({ path }) =>
      [folder.path, dirname(folder.path)].includes(dirname(path)),
    );
    linkEntries(folder.kept, [
      ...folder.shown.map((name) => join(folder.path, name)),
      ...beside.map(({ path }) => path),
    ]);
    // Its commands go by the same variables, and must still find their own settings. Only a cache has to be writable.
    if (move.namesParent && move.variable !== 'XDG_CACHE_HOME') {
      const parent = dirname(move.path);
      linkEntries(
        dirname(folder.kept),
        readdirSync(parent).map((name) => join(parent, name)),
      );
    }
    return true;
  });
  if (moved.length > 0) limits.push('On macOS, the settings that it already has are read-only to it.');
  else {
    const opened = allowed.filter(
      ({ access, path }) => access === 'write' && folders.some((each) => each.path === path),
    );
    const closed = folders.filter(({ path }) => !opened.some((rule) => rule.path === path));
    const named = (some: readonly { path: string }[]): string => listSome(some.map(({ path }) => shortPath(path)));
    rules.push(...opened);
    if (opened.length > 0) limits.push(`You have allowed writes to ${named(opened)}, so what it writes there lasts.`);
    if (closed.length > 0)
      limits.push(
        `On macOS it cannot write to ${named(closed)}, unless you allow that in Settings → Project → Sandbox.`,
      );
  }
  for (const { real } of renamed) {
    const temporary = join(dirname(real), state.renames?.temporary ?? '');
    rules.push({ access: 'replace', path: real }, { access: 'replace', path: `${real}.lock` });
    rules.push({ access: 'replace', path: temporary, isPrefix: true });
  }
  if (state.keychain) {
    const keychains = join(existingPath(homedir()) ?? homedir(), 'Library', 'Keychains');
    const locks = state.keychain.locks.map(placeOf);
    rules.push({ access: 'write', path: keychains }, ...locks.map((path): PathRule => ({ access: 'replace', path })));
    Object.assign(variables, state.keychain.variables);
    limits.push(KEYCHAIN);
  }
  return { rules, variables, limits };
}

/** Links each of the user's entries into the kept folder, unless the agent has put something of its own there. */
function linkEntries(kept: string, entries: readonly string[]): void {
  for (const path of entries) {
    const link = join(kept, basename(path));
    if (!lstatSync(link, { throwIfNoEntry: false })) symlinkSync(path, link);
  }
}
