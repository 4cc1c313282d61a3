import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import type { AgentCheck } from '../../../../src-shared/commands/outside';
import { agentTitle } from '../../../../src-shared/log/outside-words';
import { OfferedModels } from '../../../models/outside/offered-models';
import type { OutsideAgent } from '../../../models/outside/outside-agent';
import { loginEnvironmentLoaded } from '../../../terminals/login-environment';
import { NotInstalled } from '../../../terminals/outside/installed';
import { createScratch } from '../../doctor/scratch';
import type { AgentConnection } from '../../outside/process/connection';
import { NotSignedIn, notSignedIn, Refusal } from '../../outside/process/faults';
import { modelsOf, newSession } from '../../outside/process/session';
import { startAgent } from '../../outside/process/start';
import type { Services } from '../../services';

export type Uses = Pick<Services, 'home' | 'settings' | 'terminals'>;

/** The answer also names the user's accounts, which are not read. */
const statusSchema = z.object({ state: z.string() }).catch({ state: 'unknown' });

/** Checks an agent on this computer. One that is missing here is no fault where another machine may have it. */
export async function checkAgent(uses: Uses, agent: OutsideAgent, signal: AbortSignal): Promise<AgentCheck> {
  try {
    return await tryAgent(uses, agent, signal);
  } catch (error) {
    if (!(error instanceof NotInstalled) || Object.keys(uses.settings.current().machines).length === 0) throw error;
    const detail = `${agent.name} can work only as a subagent on another machine that has it, which shows at its first task there. On this computer, ${error.message}`;
    return { signIn: 'unknown', isMissingHere: true, detail };
  }
}

/**
 * Starts an agent in an empty folder that it cannot write to, opens a session, and ends it. No prompt is sent, so nothing
 * is spent. Each request has the connection's deadline. Throws if the agent cannot be used even with a sign-in.
 */
async function tryAgent(uses: Uses, agent: OutsideAgent, signal: AbortSignal): Promise<AgentCheck> {
  await loginEnvironmentLoaded();
  await using scratch = createScratch(uses.home);
  const dir = join(scratch.dir, 'empty');
  mkdirSync(dir);
  await using terminal = uses.terminals.open({
    backend: { kind: 'local', sandbox: true },
    network: uses.settings.current().sandbox.network,
    cwd: dir,
    root: dir,
    original: null,
    borrowed: [],
    readable: [],
  });
  const started = await startAgent(
    agent,
    { terminal, readOnly: true, mode: 'confined', trustsProject: false },
    null,
    signal,
  );
  await using connection = started.connection;
  try {
    const { agentInfo, agentCapabilities } = await connection.greet();
    const session = await newSession(connection, { ...started.place, mcpServers: [] });
    new OfferedModels(uses.home).note(agent, modelsOf(session));
    // Claude Code opens a session without a sign-in, and would otherwise tell of that only at the first prompt.
    const state = agentCapabilities?.auth?.status ? await stateOf(connection) : 'unknown';
    if (state === 'unauthenticated') throw notSignedIn(agent);
    const name = agentTitle({ name: agent.name, version: agentInfo?.version ?? null });
    return state === 'authenticated'
      ? { signIn: 'present', detail: `${name} starts, and says that it is signed in.` }
      : { signIn: 'unknown', detail: `${name} starts. Whether its sign-in works shows at its first task.` };
  } catch (error) {
    if (error instanceof NotSignedIn) return { signIn: 'missing', detail: error.message };
    throw error;
  }
}

async function stateOf(connection: AgentConnection): Promise<string> {
  try {
    return (await connection.ask('auth/status', {}, statusSchema)).state;
  } catch (error) {
    if (error instanceof Refusal) return 'unknown';
    throw error;
  }
}
