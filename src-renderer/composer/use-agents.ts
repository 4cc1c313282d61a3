import type { AgentEntry } from '../../src-shared/agents';
import { usePushes } from '../app/use-pushes';
import { useRequest } from '../app/use-request';

const NONE: AgentEntry[] = [];

/** Returns the agents that a project can use, and keeps them up to date as their files change. */
export function useAgents(project: string): AgentEntry[] {
  return useRequest('agents.list', { project }, usePushes('agents')).value?.agents ?? NONE;
}
