import { type ReactNode, useId } from 'react';
import type { Agent } from '../../src-shared/agents';
import { TOOLSETS } from '../../src-shared/settings/toolsets';
import { useServerToolsets } from '../integrations/use-servers';
import { expandTools, toggleTool } from './tool-choice';

const CHOICE = 'flex min-h-6 items-center gap-1.5 accent-accent-fill';

interface Props {
  tools: string[] | null;
  inForce: Agent | null;
  onChange: (tools: string[] | null) => void;
}

export function ToolsField({ tools, inForce, onChange }: Props): ReactNode {
  const id = useId();
  const chosen = expandTools(tools ?? []);
  const servers = useServerToolsets();
  const mcp = [...new Set([...servers, ...chosen.filter((tool) => tool.startsWith('mcp'))])];
  const sets: [string, readonly string[]][] = [...Object.entries(TOOLSETS), ['MCP', mcp]];
  const withheld = chosen.filter((tool) => inForce?.tools && !inForce.tools.includes(tool));

  return (
    <div role="group" aria-labelledby={id}>
      <div className="flex items-center gap-4">
        <p id={id} className="flex-1 text-xs text-muted">
          Tools
        </p>
        <label className={CHOICE}>
          <input type="radio" name={id} checked={!tools} onChange={() => onChange(null)} />
          Inherit
        </label>
        <label className={CHOICE}>
          <input type="radio" name={id} checked={tools !== null} onChange={() => onChange(['read'])} />
          Only these
        </label>
      </div>
      <div className="mt-1 rounded-md border px-2.5 py-1.5">
        {!tools && <p className="text-muted">All that the agent which starts it has, less any that are denied.</p>}
        {tools &&
          sets
            .filter(([, members]) => members.length > 0)
            .map(([set, members]) => (
              <div key={set} className="flex">
                <span className="w-22 shrink-0 text-xs leading-6 text-muted">{set}</span>
                <div className="flex min-w-0 flex-wrap gap-x-4">
                  {members.map((tool) => (
                    <label key={tool} className={`${CHOICE} font-mono text-xs wrap-anywhere`}>
                      <input
                        type="checkbox"
                        checked={chosen.includes(tool)}
                        onChange={() => onChange(toggleTool(tools, tool))}
                      />
                      {tool}
                    </label>
                  ))}
                </div>
              </div>
            ))}
      </div>
      {inForce?.pathRules && (
        <p className="mt-1 text-xs wrap-anywhere text-muted">
          By path, where the last match decides:{' '}
          {inForce.pathRules
            .map(({ action, pattern, allow }) => `${allow ? 'may' : 'may not'} ${action} ${pattern}`)
            .join(', ')}
          .
        </p>
      )}
      {withheld.length > 0 && (
        <p className="mt-1 text-xs text-warn">
          Another field of the file denies {withheld.join(', ')}. See its Markdown.
        </p>
      )}
    </div>
  );
}
