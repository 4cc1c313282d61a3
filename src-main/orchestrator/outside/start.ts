import { ProblemError } from '../../../src-shared/problem';
import { abortableResource } from '../../common/abortable';
import type { OutsideAgent } from '../../models/outside/outside-agent';
import type { Terminal } from '../../terminals/terminal';
import { AgentConnection } from './connection';
import { programOf } from './program';
import type { ModeChoice, SessionPlace } from './session';

const GEMINI_NEEDS_TRUST =
  'In this mode it can delegate only in a folder that you have told it to trust. Run `gemini` there once, and do so.';

/** Where and how an outside agent runs. */
export interface Placement {
  /** The agent is confined like this terminal's commands, and ends with it. */
  terminal: Pick<Terminal, 'spawn' | 'startFolder'>;
  /** Whether a sandbox or a container holds the terminal. */
  isConfined: boolean;
  readOnly: boolean;
  mode: ModeChoice;
  /** Whether the agent may act on the project's own settings for it, which can run hooks and allow calls unasked. */
  trustsProject: boolean;
}

export interface Started {
  connection: AgentConnection;
  place: Omit<SessionPlace, 'mcpServers'>;
  limits: readonly string[];
}

export function requireNetwork({ name }: OutsideAgent, hasNetwork: boolean): void {
  if (hasNetwork) return;
  throw new ProblemError(
    `${name} must reach its provider from inside the sandbox, whose network is off. Turn on sandbox.network in the settings, or use another model.`,
  );
}

/** Starts the agent's program. The caller disposes of the connection. */
export async function startAgent(
  agent: OutsideAgent,
  { terminal, readOnly, mode, trustsProject }: Omit<Placement, 'isConfined'>,
  keptIn: string | null,
  signal: AbortSignal,
): Promise<Started> {
  const [program, cwd] = await Promise.all([programOf(agent, keptIn), terminal.startFolder()]);
  const env = { ...program.env };
  const place: Started['place'] = { cwd };
  if (agent.known?.id === 'claude') {
    // Muster never uses the mode that skips permissions, and for root Claude Code may refuse to start while it is offered.
    const options = { allowDangerouslySkipPermissions: false, ...(!trustsProject && { settingSources: ['user'] }) };
    place._meta = { claudeCode: { options } };
  }
  if (agent.known?.id === 'opencode-cli') {
    if (!trustsProject) env['OPENCODE_DISABLE_PROJECT_CONFIG'] = '1';
    // OpenCode has no mode that asks, and by default it allows everything.
    if (mode === 'asking') env['OPENCODE_PERMISSION'] = JSON.stringify({ edit: 'ask', bash: 'ask' });
    // It would ask about every command that names a path elsewhere, such as /tmp, although the sandbox decides on those.
    if (mode === 'confined') env['OPENCODE_PERMISSION'] ??= JSON.stringify({ external_directory: 'allow' });
  }
  // Gemini CLI connects to no MCP server in a folder that it does not trust.
  const isGemini = agent.known?.id === 'gemini';
  if (isGemini && trustsProject) env['GEMINI_CLI_TRUST_WORKSPACE'] ??= 'true';
  signal.throwIfAborted();
  const process = await abortableResource(terminal.spawn({ ...program, env, readOnly }), signal);
  const limits = [...(process.limits ?? []), ...(isGemini && !trustsProject ? [GEMINI_NEEDS_TRUST] : [])];
  return { connection: new AgentConnection(agent, process, signal), place, limits };
}
