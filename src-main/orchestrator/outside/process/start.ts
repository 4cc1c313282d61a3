import { ProblemError } from '../../../../src-shared/problem';
import { STARTED_BY_MUSTER } from '../../../../src-shared/settings/outside-agents';
import { abortableResource } from '../../../common/abortable';
import type { OutsideAgent } from '../../../models/outside/outside-agent';
import type { Terminal } from '../../../terminals/terminal';
import { isRemote } from '../../../workspaces/remote/programs/spawn';
import { adjustmentsFor } from './adjustments';
import type { AgentConnection } from './connection';
import { type Elsewhere, programElsewhere } from './elsewhere';
import { programOf } from './program';
import type { ModeChoice, SessionPlace } from './session';

/** Where and how an outside agent runs. */
export interface Placement {
  /** The agent is confined like this terminal's commands, and ends with it. */
  terminal: Pick<Terminal, 'spawn' | 'startFolder'>;
  /** Whether a sandbox or a container holds the terminal. */
  isConfined: boolean;
  elsewhere?: Elsewhere | undefined;
  readOnly: boolean;
  mode: ModeChoice;
  /** Whether the agent may act on the project's own settings for it, which can run hooks and allow calls unasked. */
  trustsProject: boolean;
}

export interface Started {
  connection: AgentConnection;
  place: Omit<SessionPlace, 'mcpServers'>;
  limits: readonly string[];
  /** On another machine, this brings what the agent has changed so far to this computer. */
  fetchFiles: (() => Promise<void>) | undefined;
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
  { terminal, elsewhere, readOnly, mode, trustsProject }: Omit<Placement, 'isConfined'>,
  keptIn: string | null,
  signal: AbortSignal,
): Promise<Started> {
  // The protocol's libraries are loaded on first use, here and elsewhere, since they would slow every start of the app.
  const [program, cwd, protocol] = await Promise.all([
    elsewhere ? programElsewhere(agent, elsewhere) : programOf(agent, keptIn),
    terminal.startFolder(),
    import('./connection'),
  ]);
  const {
    env,
    meta,
    limits = [],
  } = adjustmentsFor(agent, { cwd: elsewhere ? null : cwd, env: program.env ?? {}, mode, trustsProject });
  signal.throwIfAborted();
  const process = await abortableResource(
    terminal.spawn({ ...program, env: { ...program.env, ...env, [STARTED_BY_MUSTER]: '1' }, readOnly }),
    signal,
  );
  return {
    connection: new protocol.AgentConnection({ ...agent, elsewhere }, process, signal),
    place: { cwd, _meta: meta },
    limits: [...(process.limits ?? []), ...limits],
    fetchFiles: isRemote(process) ? process.fetchFiles : undefined,
  };
}
