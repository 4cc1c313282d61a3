import { posix } from 'node:path';
import type { Environment } from '../../../terminals/environment';
import type { AgentState, SpawnedProgram } from '../../../terminals/program';
import { toBytes } from '../../../worktrees/paths';
import { hasSandbox } from '../facts';
import { type Code, withoutComments, word, words } from '../session/words';
import type { Site } from '../site';
import mountState from './agent-state.sh?raw';
import { atHome } from './home-paths';
import shareSignIn from './sign-in.sh?raw';

/** A path that is missing is made as a folder, unless it is named like a file. */
const SETTINGS_FILE = /\.(jsonc?|toml|ya?ml)$/;
const SHARE_EVERY_SECONDS = 1;

/** How an outside agent gets the state that it has on the other machine. None of this computer's is sent. */
export interface RemoteState {
  before: Code;
  after?: Code;
  variables: Environment;
  limits: readonly string[];
}

/** `name` is unique among the site's programs. */
export function agentState(
  { facts, machine, run }: Site,
  { state, env = {} }: SpawnedProgram,
  name: string,
): RemoteState {
  if (!state) return { before: '', variables: {}, limits: [] };
  const limits = [
    `On ${machine} it uses the sign-in and settings that it has there, which its own commands can read.`,
    ...(state.limits ?? []),
  ];
  if (!hasSandbox(facts)) {
    const lasting = "With no sandbox, it can change those settings, and read other agents' sign-ins there.";
    return { before: '', variables: {}, limits: facts.isPod ? limits : limits.toSpliced(1, 0, lasting) };
  }

  const { signIns = [], guarded = [], sessions } = state;
  const paths = [...state.paths, ...guarded].filter((path) => !signIns.includes(path));
  const parts = paths.map((path, index) => {
    const copy = `${run}/${name}-${index}`;
    const inside = signIns.filter((file) => file.startsWith(`${path}/`)).map((file) => posix.relative(path, file));
    const shared = inside.filter((file) => !file.includes('/'));
    const mounts = [
      `users=${placeOf(path, state, env)} copy=${word(copy)}`,
      `if ${SETTINGS_FILE.test(path) ? '[ -e "$users" ]' : ':'}; then\n${withoutComments(mountState)}fi`,
      ...(shared.length > 0 ? ['ln -s "$real" "$copy.users" && mkdir "$copy.last"'] : []),
      // The agent could swap a folder on the way to a deeper file for a link, so it gets such a file itself.
      ...inside
        .filter((file) => !shared.includes(file))
        .map((file) => `file=$real/${word(file)}; [ ! -f "$file" ] || set -- "$@" --bind "$file" "$file"`),
    ];
    return { mounts, sharing: shared.map((file) => `share_sign_in ${words([copy, file])}`) };
  });
  const calls = parts.flatMap((part) => part.sharing).join('\n');
  const sharing = calls && withoutComments(shareSignIn) + calls;
  return {
    before: [
      `sessions=${word(sessions?.source ?? '')}`,
      ...parts.flatMap((part) => part.mounts),
      sharing,
      calls && `while sleep ${SHARE_EVERY_SECONDS}; do\n${calls}\ndone </dev/null >/dev/null 2>&1 &`,
    ].join('\n'),
    after: sharing,
    // An agent loads code from its cache, which must not be the one that the project's runs share.
    variables: { XDG_CACHE_HOME: '/tmp/.cache' },
    limits,
  };
}

/** Returns the word for a state folder, which a variable of the agent's or of the machine's login may have moved. */
function placeOf(path: string, { moves = [] }: AgentState, env: Environment): Code {
  const usual = toBytes(atHome(path));
  const move = moves.find((each) => each.path === path);
  if (!move) return usual;
  const below = move.namesParent ? word(`/${posix.basename(path)}`) : '';
  const given = env[move.variable];
  if (given) return toBytes(atHome(given)) + below;
  return `$(if [ -n "$${move.variable}" ]; then printf %s "$${move.variable}"${below}; else printf %s ${usual}; fi)`;
}
