import type { Environment } from '../../../terminals/environment';
import type { AgentState } from '../../../terminals/program';
import { hasSandbox } from '../facts';
import { type Code, homeWord, withoutComments, word } from '../session/words';
import type { Site } from '../site';
import functions from './agent-state.sh?raw';

/** How an outside agent gets the state that it has on the other machine. None of this computer's is sent. */
export interface RemoteState {
  before: Code;
  after?: Code;
  variables: Environment;
  limits: string[];
}

export function agentState({ facts, machine, run }: Site, state: AgentState | undefined, stem: string): RemoteState {
  if (!state) return { before: '', variables: {}, limits: [] };
  const own = `On ${machine} it uses the sign-in and settings that it has there, and none of this computer's. Its own commands can read them.`;
  if (!hasSandbox(facts)) {
    const lasting = 'With no sandbox, what it writes to its settings there lasts.';
    return { before: '', variables: {}, limits: facts.isPod ? [own] : [own, lasting] };
  }

  const { signIns = [], guarded = [], sessions, renames } = state;
  const folders = state.paths.filter((path) => !signIns.includes(path));
  const folderOf = (path: string): number => folders.findIndex((folder) => path.startsWith(`${folder}/`));
  const copyOf = (index: number): string => `${run}/${stem.slice(stem.lastIndexOf('/') + 1)}-${index}`;
  const files = guarded.filter((path) => folderOf(path) < 0);
  const mounts = [...folders, ...files].map(
    (path, index) =>
      `${index < folders.length ? '' : `[ ! -f ${homeWord(path)} ] || `}print_mounts ${homeWord(path)} ${word(copyOf(index))}`,
  );
  // A token that rotates must reach the user's own file, or the next start would find a spent one.
  const tokens = signIns.flatMap((path) => {
    const index = folderOf(path);
    const copy = word(copyOf(index) + path.slice(folders[index]?.length));
    return index < 0 ? [] : { users: homeWord(path), copy, first: word(`${copyOf(index)}-${signIns.indexOf(path)}`) };
  });
  const shared = tokens.map(({ users, copy, first }) =>
    renames
      ? `[ ! -f ${users} ] || cp ${copy} ${first}`
      : `[ ! -f ${users} ] || set -- "$@" --bind ${users} "$(readlink -f ${users})"`,
  );
  const saving = tokens.map(
    ({ users, copy, first }) =>
      `[ -h ${copy} ] || [ ! -s ${copy} ] || [ ! -f ${copy} ] || [ ! -f ${first} ] || cmp -s ${copy} ${first} || cat ${copy} >${users}`,
  );
  return {
    before: [
      withoutComments(functions),
      `sessions=${word(sessions?.source ?? '^$')}`,
      `eval "set -- \\"\\$@\\" $(${mounts.join('; ') || ':'})"`,
      ...shared,
    ].join('\n'),
    after: renames && saving.join('\n'),
    // An agent loads code from its cache, which must not be the one that the project's runs share.
    variables: { XDG_CACHE_HOME: '/tmp/.cache' },
    limits: [own],
  };
}
