import type { ServerRef } from '../../src-shared/commands/integrations';
import type { McpServerInfo } from '../../src-shared/settings/mcp';
import { openEntry, useApp } from '../app/app-store';
import { usePushes } from '../app/use-pushes';
import { useRequest } from '../app/use-request';

function useProject(): string | null {
  return useApp((state) => openEntry(state)?.project ?? null);
}

/** The user's MCP servers and the open project's, kept up to date. Undefined until they are known. */
export function useServers(): McpServerInfo[] | undefined {
  return useRequest('mcp.list', { project: useProject() }, usePushes('integrations')).value;
}

/** How commands name this server. */
export function useServerRef({ key, proposal }: McpServerInfo): ServerRef {
  return { key, project: useProject(), ofProject: proposal !== null };
}

/** The toolset of each server, as `mcp:NAME`. */
export function useServerToolsets(): string[] {
  return (useServers() ?? []).flatMap(({ name, state }) => (name && state !== 'hidden' ? [`mcp:${name}`] : []));
}
