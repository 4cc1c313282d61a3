import type { ServerRef } from '../../src-shared/commands/integrations';
import type { McpServerInfo } from '../../src-shared/settings/mcp';
import { useProject } from '../app/app-store';
import { usePushes } from '../app/use-pushes';
import { useRequest } from '../app/use-request';

/** Returns the MCP servers of the user and of the open project, kept up to date. It is undefined while they load. */
export function useServers(): McpServerInfo[] | undefined {
  return useRequest('mcp.list', { project: useProject() }, usePushes('integrations')).value;
}

/** Returns the fields by which a command identifies this server. */
export function useServerRef({ key, proposal }: McpServerInfo): ServerRef {
  return { key, project: useProject(), ofProject: proposal !== null };
}

/** Returns the name of each server's toolset, as `mcp:NAME`. */
export function useServerToolsets(): string[] {
  return (useServers() ?? []).flatMap(({ name, state }) => (name && state !== 'hidden' ? [`mcp:${name}`] : []));
}
