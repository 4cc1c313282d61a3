import { isAbsolute } from 'node:path';
import type { ProjectSettings } from '../../../../src-shared/settings/settings';
import { listSome } from '../../../../src-shared/text';
import { fillVariables, PLACEHOLDER } from '../../../common/fill-variables';
import type { OutsideAgent } from '../../../models/outside/outside-agent';
import {
  confinedEnvironment,
  type Environment,
  hostEnvironment,
  withoutUrlPasswords,
} from '../../../terminals/environment';
import { loginEnvironmentLoaded, userEnvironment } from '../../../terminals/login-environment';
import { HABITS } from '../../../terminals/outside/habits';
import type { AgentState, SpawnedProgram } from '../../../terminals/program';
import { shortPath } from '../../../terminals/sandboxes/hidden-paths';
import { adviceWhenMissing, makersVariables } from './program';

/** The other machine that an outside agent runs on. */
export interface Elsewhere {
  machine: string;
  isPod: boolean;
  /** The variables that the user has allowed for the project. */
  allowed: ProjectSettings['sandbox']['variables'];
}

/** Returns how to start the agent that another machine has. Its paths may begin with `~`, for the home folder there. */
export async function programElsewhere(agent: OutsideAgent, { isPod, allowed }: Elsewhere): Promise<SpawnedProgram> {
  await loginEnvironmentLoaded();
  const { command = '', args = [] } = agent.settings;
  const { env, held } = variablesToSend(agent, allowed);
  const state = stateElsewhere(agent);
  const limits = [
    held.length > 0 &&
      `It was not sent this computer's ${listSome(held)}. To send a variable, allow it under Sandbox in Settings → Project.`,
    !isPod &&
      state.paths.length > 0 &&
      state.signIns?.length === 0 &&
      'In a sandbox, a sign-in that it renews is not saved for you, unless its "stateDirs" also lists that file.',
  ].filter((limit) => limit !== false);
  return {
    file: command,
    args,
    env,
    whenMissing: adviceWhenMissing(agent, isPod ? " in the machine's image" : ' there'),
    state: { ...state, limits },
  };
}

/**
 * Nothing of the user's environment leaves this computer unless it is allowed, because a key can go by any name. What is
 * written out in the agent's `env` is sent unless it looks like a key.
 */
function variablesToSend(agent: OutsideAgent, allowed: readonly string[]): { env: Environment; held: string[] } {
  const users = userEnvironment();
  const offered = new Map<string, { text: string; maySend: boolean }>();
  for (const [name, text] of Object.entries(makersVariables(agent, users)))
    offered.set(name, { text, maySend: allowed.includes(name) });
  for (const [name, written] of Object.entries(agent.settings.env ?? {})) {
    const { text, missing } = fillVariables(written, users);
    // The machine may have a variable that this computer lacks.
    if (missing !== null) continue;
    const taken = [...written.matchAll(PLACEHOLDER)].map(([, source = '']) => source).filter((each) => each !== 'HOME');
    const isHarmless = taken.length > 0 ? taken.every((each) => allowed.includes(each)) : !looksLikeKey(name, text);
    offered.set(name, { text, maySend: isHarmless || allowed.includes(name) });
  }
  return {
    env: Object.fromEntries([...offered].flatMap(([name, { text, maySend }]) => (maySend ? [[name, text]] : []))),
    held: [...offered].flatMap(([name, { maySend }]) => (maySend ? [] : name)),
  };
}

function looksLikeKey(name: string, text: string): boolean {
  return (
    confinedEnvironment(hostEnvironment([], { [name]: text }))[name] !== text || withoutUrlPasswords(text) !== text
  );
}

function stateElsewhere({ known, settings }: OutsideAgent): AgentState {
  const paths = (settings.stateDirs ?? known?.stateDirs ?? []).map((path) =>
    (isAbsolute(path) ? shortPath(path) : path).replace(/(?<=.)\/+$/, ''),
  );
  const marked = paths.filter((path) => paths.some((dir) => path.startsWith(`${dir}/`)));
  const habits = known && HABITS[known.id];
  // The login there may have its own value for a variable that the agent's settings name.
  const named = Object.keys(settings.env ?? {}).map((name) => `^${RegExp.escape(name)}$`);
  const variables = new RegExp([habits?.variables.source ?? '^$', ...named].join('|'));
  if (!habits) return { paths, keptIn: null, signIns: marked, variables };

  const { folders, signIns, sessions } = habits;
  return {
    paths,
    keptIn: null,
    signIns: [...new Set([...signIns.map((name) => `${folders[0]?.usual}/${name}`), ...marked])],
    guarded: known.id === 'claude' ? ['~/.claude.json'] : [],
    // The sandbox sets the cache's variable itself.
    moves: folders
      .filter(({ variable }) => variable !== 'XDG_CACHE_HOME')
      .map(({ usual, variable, below }) => ({ path: usual, variable, namesParent: below !== '' })),
    sessions,
    variables,
  };
}
