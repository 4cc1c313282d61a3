import type { ReactNode } from 'react';
import type { McpDependents, McpServerInfo } from '../../src-shared/settings/mcp';
import { act } from '../app/bridge';
import { useRequest } from '../app/use-request';
import { Confirm } from '../ui/modal';
import { Notice } from '../ui/notice';

function Named({ agents, settings = [] }: Pick<McpDependents, 'agents'> & { settings?: string[] }): ReactNode {
  return (
    <ul className="my-1 max-h-40 list-disc overflow-y-auto pl-5 wrap-anywhere" tabIndex={0}>
      {agents.map(({ name, path }) => (
        <li key={path}>
          The agent {name} <span className="font-mono text-xs text-muted">{path}</span>
        </li>
      ))}
      {settings.map((setting) => (
        <li key={setting}>{setting}</li>
      ))}
    </ul>
  );
}

/** Lists the agents and settings that refer to a server's old name, so that the user sees them before renaming it. */
export function RenameNotice({ server, to }: { server: McpServerInfo; to: string }): ReactNode {
  const { agents = [], settings = [] } = useRequest('mcp.dependents', { key: server.key }).value ?? {};
  const following = agents.filter(({ follows }) => follows);
  const left = agents.filter(({ follows }) => !follows);
  if (agents.length + settings.length === 0) return null;
  return (
    <Notice tone={left.length > 0 ? 'warn' : 'info'}>
      {following.length + settings.length > 0 && (
        <>
          Saving changes mcp:{server.name} to mcp:{to} in:
          <Named agents={following} settings={settings} />
        </>
      )}
      {left.length > 0 && (
        <>
          Muster does not edit these files. Until you do, they lose this server
          {left.some(({ denies }) => denies) && ', or gain the tools of it that they deny'}:
          <Named agents={left} />
        </>
      )}
    </Notice>
  );
}

export function RemoveServer({ server, onClose }: { server: McpServerInfo; onClose: () => void }): ReactNode {
  const { key, name } = server;
  const { value, problem } = useRequest('mcp.dependents', { key });
  if (!value && !problem) return null;
  return (
    <Confirm title={`Remove ${key}?`} action="Remove" onConfirm={() => act('mcp.remove', { key })} onClose={onClose}>
      <p>The server is stopped, and its saved values and its sign-in are deleted.</p>
      {problem && <Notice tone="bad">{problem.message}</Notice>}
      {value && value.agents.length + value.settings.length > 0 && (
        <Notice tone="warn">
          These name mcp:{name}, and go on without it:
          <Named {...value} />
          To keep it for later, choose Disable.
        </Notice>
      )}
    </Confirm>
  );
}
