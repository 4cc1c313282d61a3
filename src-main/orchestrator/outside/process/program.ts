import { join } from 'node:path';
import { ProblemError } from '../../../../src-shared/problem';
import { installCommandOf } from '../../../../src-shared/settings/outside-agents';
import { fillVariables } from '../../../common/fill-variables';
import type { OutsideAgent } from '../../../models/outside/outside-agent';
import type { Environment } from '../../../terminals/environment';
import { loginEnvironmentLoaded, userEnvironment } from '../../../terminals/login-environment';
import { HABITS } from '../../../terminals/outside/habits';
import { expandHome } from '../../../terminals/paths';
import type { SpawnedProgram } from '../../../terminals/program';
import { stateOf } from './state';

const LOOPBACK = ['127.0.0.1', 'localhost', '::1'];
const HOLDS_ARGUMENTS = /\s-|^[^\\/]+\s/;
/** An agent that has started Muster sets these for its own session, and they would mislead another copy of it. */
const OF_A_SESSION =
  /^(IS_SANDBOX|CLAUDECODE|CLAUDE_CODE_(ENTRYPOINT|SSE_PORT|SESSION_ID)|CODEX_(THREAD_ID|SANDBOX.*))$/;

/** Returns the folder that holds the kept state of one conversation's outside agents, or that of all conversations. */
export function keptStatesFolder(home: string, conversationId = ''): string {
  return join(home, 'outside', conversationId);
}

/** Returns the folder that keeps what an outside agent writes to its state during one run, or as the main agent. */
export function keptStateOf(home: string, conversationId: string, runId: string | null): string {
  return join(keptStatesFolder(home, conversationId), runId ?? 'main');
}

/** Returns how to start an outside agent. Without `keptIn`, what it writes to its state is gone when it ends. */
export async function programOf(agent: OutsideAgent, keptIn: string | null): Promise<SpawnedProgram> {
  await loginEnvironmentLoaded();
  const { settings } = agent;
  const users = userEnvironment();
  const isAnAgents = (name: string): boolean =>
    OF_A_SESSION.test(name) || Object.values(HABITS).some(({ variables }) => variables.test(name));
  const env = { ...makersVariables(agent, users), ...givenVariables(agent, users) };
  return {
    file: expandHome(settings.command ?? ''),
    args: (settings.args ?? []).map(expandHome),
    env: { ...env, ...proxyExceptions({ ...users, ...env }) },
    withheld: Object.keys(users).filter((name) => isAnAgents(name) && !(name in env)),
    whenMissing: adviceWhenMissing(agent),
    state: stateOf(agent, { ...users, ...env }, keptIn),
  };
}

/** Returns those of the user's variables that belong to the agent's maker. */
export function makersVariables({ known }: OutsideAgent, users: NodeJS.ProcessEnv): Environment {
  const isOwn = (name: string): boolean =>
    known !== null && HABITS[known.id].variables.test(name) && !OF_A_SESSION.test(name);
  return Object.fromEntries(
    Object.entries(users).flatMap(([name, value]) => (value && isOwn(name) ? [[name, value] as const] : [])),
  );
}

/** `where` follows "Install it". */
export function adviceWhenMissing({ id, known, settings }: OutsideAgent, where = ''): string {
  if (HOLDS_ARGUMENTS.test(settings.command ?? ''))
    return 'A command is only the program, so move the rest to its arguments, in Settings → Models.';
  const install = known ? `Install it${where} with \`${installCommandOf(known)}\`` : `Install it${where}`;
  return `${install}, or correct the command of "${id}" in Settings → Models.`;
}

function givenVariables({ name: agent, settings }: OutsideAgent, users: NodeJS.ProcessEnv): Environment {
  const entries = Object.entries(settings.env ?? {}).map(([name, written]): [string, string] => {
    const { text, missing } = fillVariables(expandHome(written), users);
    if (missing === null) return [name, text];
    throw new ProblemError(
      `${agent} needs the variable ${missing} for its ${name}. Set it and restart Muster, or edit "env" in Settings → Models.`,
      'models',
    );
  });
  return Object.fromEntries(entries);
}

/** The agent calls Muster's tools on loopback, which a proxy cannot reach. Programs differ in the spelling they read. */
function proxyExceptions({ NO_PROXY = '', no_proxy: lower = '' }: Partial<Environment>): Environment {
  const hosts = new Set([...`${NO_PROXY},${lower}`.split(/[\s,]+/).filter(Boolean), ...LOOPBACK]);
  const list = hosts.has('*') ? '*' : [...hosts].join(',');
  return { NO_PROXY: list, no_proxy: list };
}
