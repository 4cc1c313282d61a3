import { homedir } from 'node:os';
import { join } from 'node:path';
import type { OutsideAgent } from '../../models/outside/outside-agent';
import type { SpawnedProgram } from '../../terminals/program';

/** Returns the folder that keeps what an outside agent writes to its state during one run, or as the main agent. */
export function keptStateOf(home: string, conversationId: string, runId: string | null): string {
  return join(home, 'outside', conversationId, runId ?? 'main');
}

/** Returns how to start an outside agent. Without `keptIn`, what it writes to its state is gone when it ends. */
export async function programOf(agent: OutsideAgent, keptIn: string | null): Promise<SpawnedProgram> {
  const { command = '', args = [], env = {}, stateDirs = agent.known?.stateDirs ?? [] } = agent.settings;
  const paths = stateDirs.map((path) => path.replace(/^~(?=$|[\\/])/, homedir));
  return { file: command, args, env, state: { paths, keptIn } };
}
