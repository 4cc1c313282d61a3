import { type ReactNode, useState } from 'react';
import type { Result } from '../../src-shared/ipc';
import type { McpServerInfo } from '../../src-shared/settings/mcp';
import { listSome, oneLine, plural } from '../../src-shared/text';
import { act } from '../app/bridge';
import { Button } from '../ui/button';
import { Fold } from '../ui/fold';
import { useServerRef } from './use-servers';

/** Shows a server's tools and prompts, and lets the user choose which tools agents get. */
export function ServerTools({ server }: { server: McpServerInfo }): ReactNode {
  const { name, state, tools, prompts, unknownTools } = server;
  const ref = useServerRef(server);
  const [allowed, allow] = useWanted(server.allowSubagentWrites, (on) =>
    act('mcp.switch', { ...ref, option: 'allowSubagentWrites', on }),
  );
  return (
    <>
      {state === 'connected' && tools.length === 0 && <p className="mt-1 text-xs text-muted">It offers no tools.</p>}
      {unknownTools.length > 0 && (
        <p className="mt-1 text-xs wrap-anywhere text-warn">
          Its entry lists tools that it does not have: {listSome(unknownTools)}.
        </p>
      )}
      {tools.length > 0 && <ToolChoice server={server} />}
      {prompts.length > 0 && (
        <Fold id={`mcp-prompts:${name}`} summary={`${plural(prompts.length, 'prompt')} to type in a message`}>
          <ul className="mb-2 ml-5 flex flex-col gap-1.5 text-xs wrap-anywhere">
            {prompts.map(({ command, argumentHint, description }) => (
              <li key={command}>
                <span className="font-mono">
                  /{command} {argumentHint}
                </span>
                <p className="text-muted">{oneLine(description, 180)}</p>
              </li>
            ))}
          </ul>
        </Fold>
      )}
      {(server.allowSubagentWrites || tools.some(({ readOnly }) => !readOnly)) && (
        <label className="flex min-h-6 items-center gap-1.5 text-xs accent-accent-fill">
          <input type="checkbox" checked={allowed} onChange={({ target }) => allow(target.checked)} />
          Let subagents use its tools that write, without asking
        </label>
      )}
    </>
  );
}

function ToolChoice({ server }: { server: McpServerInfo }): ReactNode {
  const { name, tools } = server;
  const ref = useServerRef(server);
  const where = (test: (tool: McpServerInfo['tools'][number]) => boolean): string[] =>
    tools.filter(test).map((tool) => tool.name);
  const [chosen, choose] = useWanted(
    where((tool) => tool.chosen),
    (names) => act('mcp.chooseTools', { ...ref, tools: names.length === tools.length ? null : names }),
  );
  const some = chosen.length < tools.length ? `${chosen.length} of ` : '';
  return (
    <Fold id={`mcp:${name}`} summary={`${some}${plural(tools.length, 'tool')} in the toolset mcp:${name}`}>
      <div className="mb-1.5 ml-5 flex items-center gap-1.5 text-xs text-muted">
        Give agents
        <Button onClick={() => choose(where(() => true))}>All</Button>
        <Button onClick={() => choose(where((tool) => tool.readOnly))}>Those that read</Button>
        <Button onClick={() => choose([])}>None</Button>
      </div>
      <ul className="mb-2 ml-5 flex flex-col gap-1.5 text-xs">
        {tools.map((tool) => (
          <li key={tool.name}>
            <label className="flex min-h-6 w-fit items-center gap-2 accent-accent-fill">
              <input
                type="checkbox"
                checked={chosen.includes(tool.name)}
                onChange={({ target }) =>
                  choose(where((each) => (each === tool ? target.checked : chosen.includes(each.name))))
                }
              />
              <span className="font-mono wrap-anywhere">{tool.name}</span>
              <span className={tool.readOnly ? 'text-muted' : 'text-warn'}>{tool.readOnly ? 'reads' : 'writes'}</span>
            </label>
            <p className="ml-5.25 wrap-anywhere text-muted">{oneLine(tool.description, 180)}</p>
          </li>
        ))}
      </ul>
    </Fold>
  );
}

/** Shows a choice until `saved` catches up, because the list of servers arrives a moment after the command returns. */
function useWanted<Value>(
  saved: Value,
  save: (value: Value) => Promise<Result<unknown>>,
): [Value, (value: Value) => void] {
  const [wanted, setWanted] = useState<{ value: Value } | null>(null);
  if (wanted && JSON.stringify(wanted.value) === JSON.stringify(saved)) setWanted(null);

  async function change(value: Value): Promise<void> {
    setWanted({ value });
    if (!(await save(value)).ok) setWanted(null);
  }

  return [wanted ? wanted.value : saved, (value) => void change(value)];
}
